/** One study: its state, verdicts, stages, plan and manuscript. React shows all of its text as text. */

import { Widget } from '@lumino/widgets';
import React, { useEffect, useRef, useState } from 'react';
import { CollectionView } from './collection';
import { QuestionView } from './questions';
import { SearchView } from './search';
import { Open, Section } from './section';
import { Action, Finding, Overview, Stage, isBusy } from './server';
import { Workplace } from './workplace';

const SIGNS = { done: '✓', running: '▶', stale: '↻', 'to do': '○' };
const STATES = {
  running: 'Running',
  verifying: 'Verifying',
  waiting: 'Waiting for you',
  collecting: 'Collecting data',
  failed: 'Failed',
  finished: 'Finished',
  unfinished: 'Not finished',
};

interface Props {
  path: string;
  study: Overview;
  acting: boolean;
  refused: string;
  act: (...actions: Action[]) => Promise<boolean>;
  workplace: Workplace;
}

export function StudyView({ path, study, acting, refused, act, workplace }: Props): JSX.Element {
  // An edit to the plan, and the plan that it began from.
  const [draft, setDraft] = useState<{ text: string; shown: string }>();
  const [words, setWords] = useState('');
  const [stage, setStage] = useState('');
  const [key, setKey] = useState('');
  // A refusal is shown beside the button that was pressed.
  const [recruiting, setRecruiting] = useState(false);
  const busy = isBusy(study);
  const idle = !busy && !acting;
  const isAsked = study.questions.length > 0;
  const guided = stage || study.asking || 'all';
  const hasFailed = (each: Stage) => study.state === 'failed' && each.state !== 'done';
  const halted = study.stages.find(each => each.name === study.asking || hasFailed(each));
  const edited = draft !== undefined && draft.text !== study.plan;
  const open = (name: string, cell?: string) => void workplace.open(path, name, cell);
  const status = useRef<HTMLDivElement>(null);

  /** An edited plan is saved first. Focus moves to the state, since the button that had it is about to go. */
  async function send(action?: Action): Promise<void> {
    status.current?.focus();
    setRecruiting(false);
    const saving: Action[] = edited ? [{ action: 'plan', ...draft }] : [];
    if (await act(...saving, ...(action ? [{ ...action, key }] : []))) {
      setDraft(undefined);
      setWords(action?.action === 'guide' ? '' : words);
      setKey('');
    }
  }

  function plainly(action: Action, onPlatform = false): Promise<boolean> {
    setRecruiting(onPlatform);
    return act(action);
  }

  const awaitsPeople =
    study.state === 'collecting' ||
    (study.state === 'waiting' && study.collections.some(each => each.due || each.controls.includes('unpause')));
  const tone = study.verified === undefined ? study.state : study.verified ? 'finished' : 'failed';
  return (
    <>
      <h2>{study.question}</h2>
      <div role="status" className="scientist-state" data-tone={tone} tabIndex={-1} ref={status}>
        <strong>{STATES[study.state]}</strong>
        {study.message && <p>{study.message}</p>}
        <p className="scientist-quiet">
          Model: {study.model} · {study.spent}
        </p>
      </div>
      {refused && !recruiting && (
        <p role="alert" className="scientist-problem">
          {refused}
        </p>
      )}
      {!busy && !study.untrusted && /\bkey\b/.test(study.message + refused) && (
        <label>
          Key (never saved)
          <input type="password" autoComplete="off" value={key} onChange={event => setKey(event.target.value)} />
        </label>
      )}
      {study.untrusted && (
        <>
          <textarea aria-label="What it would run and send" className="scientist-code" rows={14} readOnly value={study.untrusted} />
          <div className="scientist-row">
            <button disabled={!idle} onClick={() => plainly({ action: 'trust', shown: study.untrusted })}>
              Trust this study
            </button>
          </div>
        </>
      )}
      {study.questions.map(each => (
        <QuestionView key={each.id} question={each} disabled={!idle} answer={send} />
      ))}
      <div className="scientist-row scientist-flow">
        {study.asking && (
          <button className="scientist-main" disabled={!idle} onClick={() => send({ action: 'approve' })}>
            {study.stuck ? 'Try again' : edited ? 'Save, approve and go on' : 'Approve and go on'}
          </button>
        )}
        {halted?.notebook && <button onClick={() => open(halted.notebook!)}>Open its notebook</button>}
        {!busy && !study.untrusted && !study.asking && study.state !== 'finished' && (!awaitsPeople || refused) && (
          <button
            className={isAsked ? undefined : 'scientist-main'}
            title={isAsked ? 'After you have changed the plan, the settings or the data' : undefined}
            disabled={!idle}
            onClick={() => send({ action: 'resume' })}
          >
            {isAsked ? 'Check again' : 'Resume'}
          </button>
        )}
        {busy && !study.elsewhere && (
          <button disabled={acting} onClick={() => plainly({ action: 'stop' })}>
            Stop
          </button>
        )}
        {!busy && study.findings.length > 0 && (
          <button disabled={!idle} onClick={() => plainly({ action: 'verify' })}>
            Verify
          </button>
        )}
      </div>

      {study.answer && (
        <p className="scientist-answer">
          <strong>Answer.</strong> {study.answer}
        </p>
      )}
      {study.collections.map(collection => (
        <CollectionView
          key={collection.experiment}
          collection={collection}
          numbered={study.collections.length > 1}
          idle={idle}
          refused={recruiting && !collection.is_ended ? refused : ''}
          act={action => plainly(action, true)}
        />
      ))}
      {study.search && <SearchView search={study.search} open={open} />}
      {study.findings.length > 0 && (
        <Section title="Results" open>
          {study.findings.map(finding => (
            <Result key={finding.id} finding={finding} open={open} />
          ))}
        </Section>
      )}
      {study.answers.length > 0 && (
        <Section title="Your answers" open={false}>
          <p className="scientist-quiet">Another answer runs the study again from where it asked.</p>
          {study.answers.map(each => (
            <QuestionView key={each.id} question={each} disabled={!idle} answer={send} />
          ))}
        </Section>
      )}
      {study.plan && (
        <Section title="Plan" open={study.asking === 'design'}>
          <textarea
            aria-label="The plan"
            className="scientist-code"
            rows={Math.min(18, study.plan.split('\n').length + 2)}
            spellCheck={false}
            readOnly={!idle}
            value={draft?.text ?? study.plan}
            onChange={event => setDraft({ text: event.target.value, shown: edited ? draft.shown : study.plan })}
          />
          {edited && study.findings.length > 0 && (
            <p className="scientist-quiet">Results have been seen, so a change is listed as a deviation.</p>
          )}
          {edited && (
            <div className="scientist-row">
              <button disabled={!idle} onClick={() => send()}>
                Save the plan
              </button>
              <button onClick={() => setDraft(undefined)}>Discard</button>
            </div>
          )}
        </Section>
      )}
      <Section title="Guidance" open={Boolean(study.asking)}>
        <textarea
          aria-label="Guidance"
          rows={2}
          placeholder="What should be done differently?"
          value={words}
          onChange={event => setWords(event.target.value)}
        />
        <div className="scientist-row">
          <select aria-label="Stage to guide" value={guided} onChange={event => setStage(event.target.value)}>
            <option value="all">every stage</option>
            {study.stages.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <button
            disabled={!idle || !words.trim()}
            onClick={() => send({ action: 'guide', text: words, stage: guided })}
          >
            Redo with this
          </button>
        </div>
      </Section>
      <Section title="Stages" open>
        <ol>
          {study.stages.map(each => (
            <StageLine key={each.name} stage={each} open={open} />
          ))}
        </ol>
      </Section>
      {study.documents.Markdown && (
        <Section title="Manuscript" open>
          <div className="scientist-row scientist-wrap">
            {Object.entries(study.documents).map(([kind, name]) => (
              <button key={kind} onClick={() => open(name)}>
                {kind}
              </button>
            ))}
          </div>
          {study.state === 'finished' ? (
            <Preview path={path} name={study.documents.Markdown} workplace={workplace} />
          ) : (
            !busy && <p className="scientist-quiet">These are from before the latest change.</p>
          )}
        </Section>
      )}
    </>
  );
}

function Result({ finding, open }: { finding: Finding; open: Open }): JSX.Element {
  const { id, statement, outcome, report, notebook, cell } = finding;
  return (
    <button
      className="scientist-result"
      title={notebook && 'Open the cell that computed this'}
      disabled={!notebook}
      onClick={() => open(notebook!, cell)}
    >
      <span>
        <strong>{id}</strong> {statement}
      </span>
      <span className="scientist-verdict" data-verdict={outcome}>
        {outcome}
      </span>
      <span className="scientist-quiet">{report}</span>
    </button>
  );
}

function StageLine({ stage, open }: { stage: Stage; open: Open }): JSX.Element {
  const notes = [stage.reason, stage.spent, stage.guidance && `Guidance: ${stage.guidance}`, ...stage.notices];
  return (
    <li data-state={stage.state}>
      <span role="img" aria-label={stage.state} className="scientist-sign">
        {SIGNS[stage.state]}
      </span>
      {stage.notebook ? (
        <button className="scientist-link" title="Open its notebook" onClick={() => open(stage.notebook!)}>
          {stage.name}
        </button>
      ) : (
        stage.name
      )}
      {stage.state === 'running' && <progress aria-label={stage.name} value={stage.fraction || undefined} />}
      {notes.filter(Boolean).map((note, index) => (
        <p key={index} className="scientist-quiet">
          {note}
        </p>
      ))}
    </li>
  );
}

function Preview({ path, name, workplace }: { path: string; name: string; workplace: Workplace }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const made = workplace.rendered(path, name);
    void made.then(widget => host.current?.isConnected && Widget.attach(widget, host.current));
    return () =>
      void made.then(widget => {
        widget.clearFlag(Widget.Flag.IsAttached); // React has taken its node out of the page already.
        widget.dispose();
      });
  }, [path, name]);
  return <div className="scientist-preview" ref={host} />;
}
