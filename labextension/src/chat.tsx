/** A chat message that holds a study's questions. It names them, and their text is read from the study itself. */

import { IRenderMime } from '@jupyterlab/rendermime';
import { ReactWidget } from '@jupyterlab/ui-components';
import React, { useEffect, useRef, useState } from 'react';
import { QuestionView } from './questions';
import { Action, Overview, actOnStudy, isBusy, readStudy } from './server';

const MIME_TYPE = 'application/vnd.ai-scientist-nb.questions+json';
const POLL_MS = 3000;

type Asked = { path: string; ids: string[] };

function ChatQuestions({ path, ids }: Asked): JSX.Element {
  const [study, setStudy] = useState<Overview>();
  const [unread, setUnread] = useState('');
  const [refused, setRefused] = useState('');
  const [acting, setActing] = useState(false);
  const host = useRef<HTMLDivElement>(null);
  const known = study ? [...study.questions, ...study.answers] : [];
  const questions = ids.flatMap(id => known.filter(each => each.id === id));
  const firstOpen = questions.find(each => each.is_open);
  const isSettled = study !== undefined && !isBusy(study) && !firstOpen;

  useEffect(() => {
    if (acting || isSettled) {
      return;
    }
    let wanted = true;
    const read = () =>
      readStudy(path).then(
        found => {
          if (wanted) {
            setStudy(found);
            setUnread('');
          }
        },
        error => wanted && setUnread(error.message),
      );
    void read();
    // A chat drops a message's node without disposing of it.
    const timer = setInterval(() => host.current?.isConnected && read(), POLL_MS);
    return () => {
      wanted = false;
      clearInterval(timer);
    };
  }, [path, acting, isSettled]);

  async function answer(action: Action): Promise<void> {
    setActing(true);
    setRefused('');
    await actOnStudy(path, action).then(setStudy, error => setRefused(error.message));
    setActing(false);
  }

  return (
    <div className="scientist scientist-chat" ref={host}>
      <p>
        <strong>{study?.question ?? path}</strong>
      </p>
      {questions.map(each => (
        <QuestionView key={each.id} question={each} disabled={acting || !each.is_open} answer={answer} />
      ))}
      {(refused || unread) && (
        <p role="alert" className="scientist-problem">
          {refused || unread}
        </p>
      )}
      {study && (
        <p role="status" className="scientist-quiet">
          {firstOpen
            ? `Choose an option, or say ${firstOpen.id}=a. ${study.message}`
            : isBusy(study)
              ? 'The study is going on.'
              : 'Nothing here waits for an answer.'}
        </p>
      )}
    </div>
  );
}

class QuestionsRenderer extends ReactWidget implements IRenderMime.IRenderer {
  private asked?: Asked;

  async renderModel(model: IRenderMime.IMimeModel): Promise<void> {
    this.asked = model.data[MIME_TYPE] as Asked;
    this.update();
  }

  protected render(): JSX.Element | null {
    return this.asked ? <ChatQuestions path={this.asked.path} ids={this.asked.ids} /> : null;
  }
}

export const chatQuestions: IRenderMime.IRendererFactory = {
  safe: true,
  mimeTypes: [MIME_TYPE],
  defaultRank: 0,
  createRenderer: () => new QuestionsRenderer(),
};
