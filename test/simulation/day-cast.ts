import { filesIn } from "./fake-disk.ts";
import { Person } from "./person.ts";
import { exited, isGreen } from "./stage.ts";
import { PROTECTED, Witness } from "./witness.ts";

const MANIFEST = "package.json";

/**
 * Who plays in a day on which people review, revert, merge and add to the work. The scenario's `play` is given them.
 * Each turn leaves one new piece of work, and the task's `kind` says what else.
 */
export function dayCast(stage, { tasks, others = {}, play, pace = {} }, repository) {
  const { time, random, files } = stage;
  const kinds = new Map([tasks, ...Object.values(others)].flat().map(({ id, kind }) => [id, kind]));
  const witness = new Witness(stage);
  const [turns, worked, said] = [new Set(), new Set(), []];

  /** However early a worktree was prepared, its task begins on what it depends on, set up for that. */
  function expectFit(folder, { task: id, spec }, content) {
    for (const other of spec.dependencies)
      if (!witness.hasWorkOf(other, content)) stage.breaches.push(`${id} began without the work of ${other}`);
    if (stage.settings.setup.length > 0 && repository.worktrees.get(folder).setUpFor !== (content[MANIFEST] ?? ""))
      stage.breaches.push(`${id} began in a worktree that was not set up for its ${MANIFEST}`);
  }

  function edit(folder, task) {
    const { task: id } = task;
    const [kind, content, isFirst] = [kinds.get(id), filesIn(files, folder), !worked.has(id)];
    worked.add(id);
    if (task.sentBack?.undo) witness.undo(folder, id);
    else witness.write(folder, task, kind === "protected" ? PROTECTED : "");
    const now = filesIn(files, folder);
    for (const [name, text] of Object.entries(now))
      if (!isGreen({ [name]: text, ...(text.startsWith("NEEDS ") && text.slice(6) in now && { [text.slice(6)]: "" }) }))
        files.set(`${folder}/${name}`, `mended by ${id}`);
    if (!isFirst) return void (now[`${id}.state`] === "CLASH" && files.set(`${folder}/${id}.state`, "mended"));
    expectFit(folder, task, content);
    const [other] = witness.workIn(content);
    if (kind === "mends") files.set(`${folder}/${id}.state`, "BROKEN");
    if (kind === "clashes") files.set(`${folder}/${id}.state`, "CLASH");
    if (kind === "installs") files.set(`${folder}/${MANIFEST}`, id);
    if (kind === "conflicts") files.set(`${folder}/shared`, id);
    if (kind === "builds" && other) files.set(`${folder}/${id}.state`, `NEEDS ${other}`);
  }

  return {
    witness,
    /** Each command that was given, with its answer. */
    said,
    moved: (...move) => witness.moved(...move),
    play: (desk) => play((name) => new Person(name, { desk, witness, repository, said }), stage),

    async agent(terminal) {
      const { plan, task: id, owner } = stage.state.terminals.get(terminal.id);
      const { turn } = stage.state.conversations.get(owner);
      const task = stage.state.plans.get(plan).tasks.get(id);
      await time.sleep((pace.agentMs ?? 5) + random.below(300));
      if (terminal.end) return;
      const what = `turn ${turn.number} of ${owner}`;
      if (turns.has(what)) stage.breaches.push(`${id} did ${what} twice`);
      turns.add(what);
      if (!turn.aside) edit(terminal.cwd, task);
      await stage.report(terminal, "complete");
    },

    async command(terminal) {
      const { role, cwd } = terminal;
      const [worktree, manifest] = [repository.worktrees.get(cwd), files.get(`${cwd}/${MANIFEST}`) ?? ""];
      await time.sleep((pace[`${role}Ms`] ?? 5) + random.below(100));
      if (role !== "setup") return stage.check(terminal);
      if (!terminal.end) worktree.setUpFor = manifest;
      terminal.finish(exited(0));
    },
  };
}
