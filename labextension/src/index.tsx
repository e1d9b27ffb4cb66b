import { ILayoutRestorer, JupyterFrontEnd, JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, MainAreaWidget } from '@jupyterlab/apputils';
import { IDocumentManager } from '@jupyterlab/docmanager';
import { IDefaultFileBrowser } from '@jupyterlab/filebrowser';
import { ILauncher } from '@jupyterlab/launcher';
import { INotebookTracker } from '@jupyterlab/notebook';
import { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { LabIcon, ReactWidget } from '@jupyterlab/ui-components';
import React from 'react';
import flask from '../style/flask.svg';
import { watchNotebooks } from './cells';
import { chatQuestions } from './chat';
import { StartForm } from './form';
import { StudyPanel } from './panel';
import { Workplace } from './workplace';

const NEW_STUDY = 'ai-scientist-nb:new-study';
const SHOW_STUDIES = 'ai-scientist-nb:show-studies';
const icon = new LabIcon({ name: 'ai-scientist-nb:flask', svgstr: flask });

const cells: JupyterFrontEndPlugin<void> = {
  id: 'ai-scientist-nb:cells',
  description: 'Inserts the cells that a %%scientist task ends in.',
  autoStart: true,
  requires: [INotebookTracker],
  activate: (_, notebooks: INotebookTracker) => watchNotebooks(notebooks),
};

const studies: JupyterFrontEndPlugin<void> = {
  id: 'ai-scientist-nb:studies',
  description: 'Starts studies from the launcher, and follows them in a side panel.',
  autoStart: true,
  requires: [IDocumentManager, IRenderMimeRegistry],
  optional: [IDefaultFileBrowser, ILauncher, ICommandPalette, ILayoutRestorer],
  activate: addStudies,
};

function addStudies(
  app: JupyterFrontEnd,
  documents: IDocumentManager,
  rendermime: IRenderMimeRegistry,
  browser: IDefaultFileBrowser | null,
  launcher: ILauncher | null,
  palette: ICommandPalette | null,
  restorer: ILayoutRestorer | null,
): void {
  const workplace = new Workplace(documents, rendermime);
  workplace.followChatLinks();
  workplace.downloadWordFiles();
  rendermime.addFactory(chatQuestions);
  const panel = new StudyPanel(workplace, () => void app.commands.execute(NEW_STUDY));
  panel.id = 'ai-scientist-nb-studies';
  panel.title.icon = icon;
  panel.title.caption = 'Studies';
  panel.node.setAttribute('role', 'region');
  panel.node.setAttribute('aria-label', 'Studies');
  app.shell.add(panel, 'right', { rank: 50 });
  restorer?.add(panel, panel.id);

  app.commands.addCommand(SHOW_STUDIES, { label: 'Show Studies', execute: () => app.shell.activateById(panel.id) });
  app.commands.addKeyBinding({ command: SHOW_STUDIES, keys: ['Accel Shift Y'], selector: 'body' });
  app.commands.addCommand(NEW_STUDY, {
    label: args => (args.isPalette ? 'New Study' : 'Study'),
    caption: 'Start a study from a question and a data file',
    icon: args => (args.isPalette ? undefined : icon),
    execute: args => {
      const onStarted = (path: string) => {
        form.dispose();
        panel.choose(path);
        app.shell.activateById(panel.id);
      };
      const folder = (args.cwd as string | undefined) ?? browser?.model.path ?? '';
      const content = ReactWidget.create(<StartForm folder={folder} workplace={workplace} onStarted={onStarted} />);
      content.addClass('scientist-page');
      const form = new MainAreaWidget({ content });
      form.title.label = 'New study';
      form.title.icon = icon;
      app.shell.add(form, 'main');
      return form;
    },
  });
  launcher?.add({ command: NEW_STUDY, category: 'Other', rank: 0 });
  for (const command of [NEW_STUDY, SHOW_STUDIES]) {
    palette?.addItem({ command, category: 'Studies', args: { isPalette: true } });
  }
}

export default [cells, studies];
