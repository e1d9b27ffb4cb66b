/** Turn a solved task into ordinary cells, and mark who wrote them. */

import { Cell, CodeCell, CodeCellModel, ICellModel, MarkdownCell } from '@jupyterlab/cells';
import * as nbformat from '@jupyterlab/nbformat';
import { INotebookTracker, Notebook, NotebookActions, NotebookPanel } from '@jupyterlab/notebook';
import { UUID } from '@lumino/coreutils';

const CELLS_MIME = 'application/vnd.ai-scientist-nb.cells+json';
const WIDGET_MIME = 'application/vnd.jupyter.widget-view+json';
const TASK = /^\s*(%%scientist|%scientist fix)(?=\s|$)/;
const EXPANDED = /^(\s*(?:%%scientist|%scientist fix))([^\n]*?) --expanded(?=\s|$)/;
const USES_NOTEBOOK = /^\s*%%?scientist\b|\b(start_study|start_exploration|write_paper|explain|critique|fix)\(/m;
const REQUEST_KEY = 'scientist_notebook';
const MAY_FAIL = 'raises-exception';

/**
 * `asked` is on a task. The rest are on the cells made for it: `accepted` is a cell's source as it arrived, and `cell`
 * the id that it had, which a copy does not.
 */
interface Marks {
  asked?: string;
  task?: string;
  cell?: string;
  author?: string;
  accepted?: string;
}

/** What a task ends in. `mends` is the id of the failed cell that `%scientist fix` started from. */
interface HandOver {
  cells: (nbformat.ICodeCell | nbformat.IMarkdownCell)[];
  mends?: string;
}

const marksOf = (cell: ICellModel): Marks => cell.getMetadata('scientist') ?? {};
const sourceOf = (cell: ICellModel) => cell.sharedModel.getSource();
const tagsOf = (cell: ICellModel): string[] => cell.getMetadata('tags') ?? [];
const cellsOf = (notebook: Notebook) => [...(notebook.model?.cells ?? [])];
const dataOf = (output: nbformat.IOutput) => (output as nbformat.IDisplayData).data ?? {};
const roleOf = (output: nbformat.IOutput) => (output.metadata as nbformat.OutputMetadata | undefined)?.scientist;
/** Tasks and their cells as a notebook was opened, for those that came with no record of their words or their id. */
const firstSeen = new WeakMap<ICellModel, string>();

export function watchNotebooks(notebooks: INotebookTracker): void {
  NotebookActions.executionScheduled.connect((_, { notebook, cell: { model } }) => {
    if (isBeingReplaced(model, notebook)) {
      // A run of many cells has queued this one behind its task. An empty cell is not sent to the kernel.
      const source = sourceOf(model);
      whileSent(
        model,
        () => model.sharedModel.setSource(''),
        () => model.sharedModel.setSource(source),
      );
    } else if (USES_NOTEBOOK.test(sourceOf(model))) {
      reopenIfChanged(model);
      const name = notebooks.find(panel => panel.content === notebook)?.context.localPath;
      const told = { name, cells: described(notebook) };
      whileSent(
        model,
        () => model.setMetadata(REQUEST_KEY, told),
        () => model.deleteMetadata(REQUEST_KEY),
      );
    }
  });
  NotebookActions.executed.connect((_, { notebook, cell, success }) => {
    if (cell instanceof CodeCell && !cell.isDisposed && TASK.test(sourceOf(cell.model))) {
      // After an error JupyterLab goes through the cells that it had queued, so none may be deleted yet.
      success ? expand(notebook, cell) : setTimeout(() => expand(notebook, cell));
    }
  });
  notebooks.widgetAdded.connect((_, panel) => {
    const markAll = () => panel.content.widgets.forEach(mark);
    panel.content.modelContentChanged.connect(markAll);
    panel.content.cellInViewportChanged.connect((_, cell) => mark(cell));
    void panel.context.ready.then(() => opened(panel));
    markAll();
  });
}

/** Change a cell only until JupyterLab has read it for the kernel, which it does as soon as this returns. */
function whileSent(cell: ICellModel, change: () => void, restore: () => void): void {
  cell.sharedModel.transact(change, false);
  queueMicrotask(() => cell.sharedModel.transact(restore, false));
}

function described(notebook: Notebook) {
  return cellsOf(notebook).map(cell => ({
    id: cell.id,
    type: cell.type,
    source: sourceOf(cell),
    count: cell instanceof CodeCellModel ? cell.executionCount : null,
    tags: tagsOf(cell),
    task: isAsMade(cell) ? marksOf(cell).task : null,
    is_replaced: isBeingReplaced(cell, notebook),
  }));
}

/** A study's buttons work only in the page that showed them, so a saved notebook gets the text behind them. */
function opened({ content, context }: NotebookPanel): void {
  const wasDirty = context.model.dirty;
  const met = new Set<string>();
  for (const cell of cellsOf(content)) {
    const { task } = marksOf(cell);
    const same = `${task}\n${sourceOf(cell)}`;
    if (task ? !met.has(same) : EXPANDED.test(sourceOf(cell))) {
      met.add(same);
      firstSeen.set(cell, sourceOf(cell));
    }
    if (cell instanceof CodeCellModel) {
      cell.outputs.toJSON().forEach((output, index) => {
        const { [WIDGET_MIME]: widget, ...data } = dataOf(output);
        if (widget && roleOf(output) === 'controls') {
          cell.outputs.set(index, { ...output, data });
        }
      });
    }
  }
  context.model.dirty = wasDirty;
}

/** A task whose words have changed is a new task. */
function reopenIfChanged(task: ICellModel): void {
  const asked = marksOf(task).asked ?? firstSeen.get(task);
  const source = sourceOf(task);
  if (asked && EXPANDED.test(source) && source.trim() !== asked.trim()) {
    task.sharedModel.setSource(source.replace(EXPANDED, '$1$2'));
  }
}

/** A cell that the user has edited or copied is theirs. */
function isAsMade(cell: ICellModel): boolean {
  const { task, accepted, cell: original } = marksOf(cell);
  const source = sourceOf(cell).trim();
  const isUnchanged = accepted === undefined ? source.endsWith('</details>') : accepted.trim() === source;
  return Boolean(task) && isUnchanged && (original ? original === cell.id : firstSeen.has(cell));
}

function isBeingReplaced(cell: ICellModel, notebook: Notebook): boolean {
  const task = isAsMade(cell) && cellsOf(notebook).find(each => each.id === marksOf(cell).task);
  return (
    task instanceof CodeCellModel &&
    task.executionState === 'running' &&
    TASK.test(sourceOf(task)) &&
    !EXPANDED.test(sourceOf(task))
  );
}

function expand(notebook: Notebook, task: CodeCell): void {
  const outputs = task.isDisposed ? [] : task.model.outputs.toJSON();
  const bundles = outputs.filter(output => dataOf(output)[CELLS_MIME]);
  if (!notebook.model || bundles.length !== 1) {
    return;
  }
  const { cells, mends } = dataOf(bundles[0])[CELLS_MIME] as unknown as HandOver;
  const made = cells.map(cell => asInserted(cell, task.model));
  const shared = notebook.model.sharedModel;
  const outdated = cellsOf(notebook).filter(cell => marksOf(cell).task === task.model.id && isAsMade(cell));
  const active = notebook.activeCell;
  const hasGoneOn = active && active !== task && !outdated.includes(active.model);
  const editing = notebook.mode === 'edit';
  shared.transact(() => {
    const places = outdated.map(cell => cellsOf(notebook).indexOf(cell));
    const at = notebook.widgets.indexOf(task) + 1;
    places.reverse().forEach(place => shared.deleteCell(place));
    shared.insertCells(at - places.filter(place => place < at).length, made);
  });

  const [first, ...rest] = sourceOf(task.model).trimStart().split('\n');
  const source = [first.replace(' --again', '').replace(TASK, '$1 --expanded'), ...rest].join('\n');
  task.model.sharedModel.setSource(source);
  task.model.setMetadata('scientist', { asked: source });
  task.model.outputs.clear();
  outputs
    .filter(output => output.output_type === 'error' || roleOf(output) === 'notice')
    .forEach(output => task.model.outputs.add(output));
  (task.model as CodeCellModel).isDirty = false; // The mark is no edit of the user's.
  const failed = cellsOf(notebook).find(cell => cell.id === mends);
  if (failed && !tagsOf(failed).includes(MAY_FAIL)) {
    failed.setMetadata('tags', [...tagsOf(failed), MAY_FAIL]); // So that Run All gets as far as the mended cell.
  }

  const after = notebook.widgets.indexOf(task) + 1 + made.length;
  for (const cell of notebook.widgets.slice(after - made.length, after)) {
    if (cell instanceof MarkdownCell) {
      cell.rendered = true;
    }
  }
  // The new cells have run, so Shift+Enter must go on from below them.
  if (hasGoneOn) {
    notebook.activeCellIndex = notebook.widgets.indexOf(active);
    notebook.mode = editing ? 'edit' : 'command';
  } else {
    if (after === notebook.widgets.length) {
      shared.addCell({ cell_type: 'code', metadata: { trusted: true } });
    }
    notebook.activeCellIndex = after;
    notebook.deselectAll();
    if (notebook.node.contains(document.activeElement) || document.activeElement === document.body) {
      notebook.activeCell?.node.focus({ preventScroll: true });
    }
  }
}

function asInserted(cell: HandOver['cells'][number], task: CodeCell['model']) {
  const id = UUID.uuid4();
  const source = [cell.source].flat().join('');
  const scientist = { ...(cell.metadata.scientist as object), task: task.id, cell: id, accepted: source };
  const common = { id, cell_type: cell.cell_type, source, metadata: { scientist } };
  if (!nbformat.isCode(cell)) {
    return common;
  }
  const execution_count = task.executionCount;
  const outputs = cell.outputs.map(each => (nbformat.isExecuteResult(each) ? { ...each, execution_count } : each));
  // Only code is marked as trusted. On any other cell the mark would spoil the saved notebook's signature.
  return { ...common, metadata: { scientist, trusted: true }, execution_count, outputs };
}

function mark(cell: Cell): void {
  const { author, accepted } = marksOf(cell.model);
  cell.toggleClass('scientist-written', Boolean(author));
  const editor = cell.inputArea?.editorWidget.node;
  if (author && editor && cell instanceof CodeCell) {
    const edited = accepted !== undefined && accepted !== sourceOf(cell.model);
    editor.dataset.scientistAuthor = edited ? `${author}, then edited` : author;
  }
}
