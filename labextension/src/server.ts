/** The server's routes, and the records that they send. */

import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

export interface Stage {
  name: string;
  state: 'done' | 'stale' | 'to do' | 'running';
  reason?: string;
  fraction: number;
  spent: string;
  notebook?: string;
  notices: string[];
  guidance: string;
}

export interface Finding {
  id: string;
  statement: string;
  outcome: string;
  report: string;
  notebook?: string;
  cell?: string;
}

export interface Sketch {
  description: string;
  width: number;
  height: number;
  strokes: { path: string; tone: string }[];
  labels: { x: number; y: number; text: string; anchor: 'start' | 'middle' | 'end' }[];
  marks: { id: string; x: number; y: number; tone: string; title: string; text: string }[];
}

export interface Standing {
  id: string;
  title: string;
  rank?: number;
  score: string;
  origin: string;
  detail: string;
  failure: string;
  notebook?: string;
  is_winner: boolean;
}

export interface Standings {
  metric: string;
  summary: string;
  cautions: string[];
  rows: Standing[];
  progress?: Sketch;
  lineage?: Sketch;
}

export type Control = 'publish' | 'pause' | 'unpause' | 'end' | 'waive' | 'refresh';

export interface Recruiting {
  experiment: number;
  platform: string;
  status: string;
  is_begun: boolean;
  is_ended: boolean;
  kept: number;
  target: number;
  counts: string;
  checked?: string;
  title: string;
  description: string;
  terms: [string, string][];
  addresses: [string, string][];
  link?: string;
  due?: string;
  currency: string;
  dry_run: string;
  notes: string[];
  problems: string[];
  controls: Control[];
}

export interface Question {
  id: string;
  hypothesis?: string;
  evidence: string;
  text: string;
  options: { letter: string; text: string; setting: string; is_chosen: boolean }[];
  is_open: boolean;
  stop?: string;
}

export interface Overview {
  question: string;
  model: string;
  state: 'running' | 'verifying' | 'waiting' | 'collecting' | 'failed' | 'finished' | 'unfinished';
  message: string;
  asking?: string;
  questions: Question[];
  answers: Question[];
  stuck: boolean;
  elsewhere: boolean;
  untrusted: string;
  verified?: boolean;
  spent: string;
  stages: Stage[];
  findings: Finding[];
  answer: string;
  plan: string;
  documents: Record<string, string>;
  search?: Standings;
  collections: Recruiting[];
}

export interface Listing {
  studies: { path: string; question: string }[];
  stages: string[];
  search_stages: string[];
  metrics: string[];
  model: string;
}

export interface Action {
  action: 'resume' | 'stop' | 'verify' | 'approve' | 'guide' | 'answer' | 'plan' | 'trust' | Control;
  answers?: Record<string, string>;
  text?: string;
  shown?: string;
  stage?: string;
  key?: string;
}

export interface Start {
  question: string;
  data: string[];
  plan: string;
  notes: string;
  within: string;
  settings: Record<string, unknown>;
  key: string;
}

async function request<T>(route: string, body?: object): Promise<T> {
  const settings = ServerConnection.makeSettings();
  const url = `${URLExt.join(settings.baseUrl, 'ai-scientist-nb')}/${route}`;
  const init = body ? { method: 'POST', body: JSON.stringify(body) } : {};
  const response = await ServerConnection.makeRequest(url, init, settings);
  if (response.status === 404) {
    throw new Error('The server has not loaded ai-scientist-nb. Restart JupyterLab.');
  }
  const answer = await response.json();
  if (!response.ok) {
    throw new Error(answer.message);
  }
  return answer;
}

const route = (path: string) => `study?path=${encodeURIComponent(path)}`;

export const listStudies = () => request<Listing>('studies');
export const startStudy = (order: Start) => request<{ path: string }>('studies', order);
export const readStudy = (path: string) => request<Overview>(route(path));
export const actOnStudy = (path: string, action: Action) => request<Overview>(route(path), action);
export const isBusy = (study: Overview) => study.state === 'running' || study.state === 'verifying';
