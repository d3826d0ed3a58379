import fs from "node:fs";
import { expect, test } from "vitest";
import { REPOSITORY, scoped } from "../../src/core/events.ts";
import { evolve } from "../../src/core/fold/index.ts";
import { emptyState } from "../../src/core/state.ts";
import { bareSpec } from "../../src/core/task.ts";
import { openDatabase } from "../../src/journal/database.ts";
import { Journal } from "../../src/journal/journal.ts";
import { isLocked, takeLock } from "../../src/journal/lock.ts";
import { loadSnapshot, tasksToPack } from "../../src/journal/snapshots.ts";
import { Sqlite } from "../../src/journal/sqlite.ts";
import { sandbox } from "../support/project.ts";

const plan = (generation) => ({ plan: "tasks", generation, task: null });
const opened = (generation) => scoped(plan(generation), { type: "plan_opened", path: "tasks.json", flags: {} });
const defined = (id, generation = 1) =>
  scoped({ ...plan(generation), task: id }, { type: "task_defined", spec: bareSpec(id, "", "") });
const spent = (id, generation) =>
  scoped(
    { ...plan(generation), task: id },
    { type: "usage_reported", usage: { costUsd: 1, inputTokens: 0, outputTokens: 0 } },
  );

function fresh() {
  const box = sandbox();
  const path = `${box.root}/journal.db`;
  return { box, path, journal: Journal.open(path), raw: new Sqlite(path, 1000) };
}

test("a snapshot and the later events give the same state as all the events, and a bad snapshot is passed over", () => {
  const { path, journal, raw } = fresh();
  const ids = ["__proto__", "nul\0 and \uD800", ...Array.from({ length: 600 }, (_, n) => `T${n}`)];
  journal.append([...opened(1), ...ids.flatMap((id) => defined(id))]);
  journal.snapshotIfDue();
  journal.append(spent("__proto__", 1));
  const folded = journal.eventsAfter(0).reduce(evolve, emptyState());
  expect([...folded.plans.get("tasks").tasks.keys()]).toEqual(ids);
  expect(raw.all("SELECT id FROM snapshot")).toHaveLength(1);
  expect(Journal.open(path).state).toEqual(folded);
  raw.exec("UPDATE snapshot SET state = 'junk'");
  expect(Journal.open(path).state).toEqual(folded);
});

test("an event of an earlier generation, or of an unknown type, changes nothing", () => {
  const { journal } = fresh();
  journal.append([...opened(1), ...defined("A"), ...opened(2), ...defined("A", 2)]);
  journal.append([...spent("A", 1), ...scoped({ ...plan(2), task: "A" }, { type: "from_the_future" })]);
  expect(journal.state.plans.get("tasks").tasks.get("A").costUsd).toBe(null);
  journal.append(spent("A", 2));
  expect(journal.state.plans.get("tasks").tasks.get("A").costUsd).toBe(1);
});

test("history cannot be rewritten or forked", () => {
  const { path, journal, raw } = fresh();
  const second = Journal.open(path);
  journal.append(opened(1));
  expect(() => raw.exec("DELETE FROM events")).toThrow(/append-only/);
  expect(() => raw.exec("UPDATE events SET type = 'x'")).toThrow(/append-only/);
  expect(() => second.append(scoped(REPOSITORY, { type: "lock_released" }, { type: "lock_released" }))).toThrow(
    /UNIQUE/,
  );
  expect(journal.eventsAfter(0)).toHaveLength(1);
});

test("a command reaches only the holder that it was posted to", () => {
  const { journal } = fresh();
  journal.post("old", { type: "stop" });
  const id = journal.post("new", { type: "resume" });
  expect(journal.inbox("new", 0)).toEqual([{ id, command: { type: "resume" } }]);
  expect(journal.inbox("new", id)).toEqual([]);
});

test("a newer or damaged journal is refused with the cause", () => {
  const { box, path, raw } = fresh();
  raw.exec("PRAGMA user_version = 99");
  expect(() => Journal.open(path)).toThrow(/newer whilly \(format 99/);
  box.write("junk.db", "not a database, but long enough to be mistaken for one".repeat(50));
  expect(() => Journal.open(`${box.root}/junk.db`)).toThrow(/is damaged/);
});

test("SQLite is past the fault that loses commits when its log is reset, and flushes the drive's cache", () => {
  const database = openDatabase(`${sandbox().root}/journal.db`);
  const [{ version }] = database.all("SELECT sqlite_version() AS version");
  expect(version.localeCompare("3.51.3", "en", { numeric: true }), version).toBeGreaterThanOrEqual(0);
  const pragmas = ["fullfsync", "synchronous", "journal_mode"].map((name) => database.all(`PRAGMA ${name}`)[0][name]);
  expect(pragmas).toEqual([1, 2, "wal"]);
});

test("the lock has one holder at a time", () => {
  const path = `${sandbox().root}/lock.db`;
  const release = takeLock(path);
  expect([isLocked(path), takeLock(path)]).toEqual([true, null]);
  release();
  expect(isLocked(path)).toBe(false);
});

test("a deleted journal comes back from its backup, which follows a journal that has been replaced or outlives damage", () => {
  const box = sandbox();
  box.git("init", "--quiet");
  const [path, backup] = [`${box.root}/.whilly/journal.db`, `${box.root}/.git/whilly/journal.db`];
  const write = (...ids) => {
    box.write(".whilly/.gitignore", "*");
    const journal = Journal.open(path);
    journal.append([...opened(1), ...ids.flatMap((id) => defined(id))]);
    journal.close();
  };
  const afterClean = () => {
    box.git("clean", "-qfdx");
    const journal = Journal.read(path);
    journal.close();
    return [...(journal.state.plans.get("tasks")?.tasks.keys() ?? [])];
  };
  write("A");
  expect([afterClean(), box.has(".whilly")]).toEqual([["A"], false]);
  write("B");
  const other = fresh();
  other.journal.append([...opened(1), ...defined("C")]);
  other.raw.exec(`VACUUM INTO '${box.top}/other.db'`);
  expect(afterClean()).toEqual(["A", "B"]);

  box.write(".whilly/journal.db", fs.readFileSync(`${box.top}/other.db`));
  write("D");
  expect(afterClean()).toEqual(["C", "D"]);

  for (const suffix of ["", "-wal", "-shm"]) fs.rmSync(backup + suffix, { force: true });
  box.write(backup, "not a database ".repeat(99));
  expect(afterClean()).toEqual([]);
  write("E");
  expect([afterClean(), fs.statSync(backup).mode & 0o777]).toEqual([["E"], 0o600]);
});

test("a plan that nobody has read since it was loaded is saved again whole, and takes later events", () => {
  const { path, journal, raw } = fresh();
  journal.append([...opened(1), ...defined("A"), ...spent("A", 1)]);
  journal.snapshotIfDue({ atRest: true });
  const next = Journal.open(path);
  next.append(scoped(REPOSITORY, { type: "run_ended", exitCode: 0, reason: null }, { type: "lock_released" }));
  expect(tasksToPack(next.state)).toBe(1);
  next.snapshotIfDue({ atRest: true });
  expect(loadSnapshot(raw).seq).toBe(next.state.seq);

  const last = Journal.open(path);
  last.append(spent("A", 1));
  expect(last.state.plans.get("tasks").tasks.get("A").costUsd).toBe(2);
  expect(last.state).toEqual(last.eventsAfter(0).reduce(evolve, emptyState()));
});

test("a snapshot with one wrong byte among its tasks is passed over", () => {
  const { path, journal, raw } = fresh();
  journal.append([...opened(1), ...defined("A")]);
  journal.snapshotIfDue({ atRest: true });
  const [{ state }] = raw.all("SELECT state FROM snapshot");
  state[state.length - 50] ^= 0xff;
  raw.run("UPDATE snapshot SET state = ?", [state]);
  expect(Journal.open(path).state).toEqual(journal.state);
});
