import { count, listed } from "../../core/text.ts";
import { EVENTS } from "../../logs/files.ts";
import { citeEvents, citeLandings, short } from "../cite.ts";
import type { EventLog } from "../event-log.ts";
import type { ComplianceFacts } from "../facts.ts";
import { unfoundedStatuses } from "../mismatches.ts";
import { fail, NO_LANDING, NO_RUN, partial, type Rating, rating, unknown } from "./rating.ts";

export function branchIntegrity({ branches: { heads, strangers }, landed }: ComplianceFacts): Rating {
  const commits = landed.filter(({ on }) => on !== null);
  const gone = commits.filter(({ on }) => on === "neither");
  const dropped = gone.filter(({ merged }) => !merged);
  const rewritten = gone.filter(({ merged }) => merged);
  const places = heads.map(({ branch, commit }) => `${branch} is ${commit ? `at ${short(commit)}` : "deleted"}`);
  return rating(
    [
      `${listed(places) || "There is no landed branch"}.`,
      `${commits.length - gone.length} of ${count(commits.length, "journalled commit")} found on a landed branch or its base.`,
    ],
    landed.length === 0 && NO_LANDING,
    strangers.length > 0 &&
      fail(
        `whilly did not land ${listed(strangers.map(({ commit }) => short(commit)))}.`,
        "Review the unverified commits, and commit your own work to the base instead.",
      ),
    dropped.length > 0 &&
      fail(
        `The branch was rewritten, and has lost ${citeLandings(dropped)}.`,
        "Find out who moved the landed branch. whilly doctor says how to put it back.",
      ),
    rewritten.length > 0 &&
      partial(
        `Merged, but since squashed, rebased or deleted: ${citeLandings(rewritten)}.`,
        "Keep a report from before a rebase or a squash of the base.",
      ),
  );
}

export function backlogStatuses(facts: ComplianceFacts): Rating {
  const read = facts.backlogs.flatMap(({ path, tasks }) =>
    Array.isArray(tasks) ? `${path} (${count(tasks.length, "task")})` : [],
  );
  const unread = facts.backlogs.flatMap(({ tasks }) => (tasks instanceof Error ? tasks.message : []));
  return rating(
    [`Held against the journal: ${listed(read) || "no backlog"}.`],
    facts.past.runs.length === 0 && NO_RUN,
    ...unread.map((message) => unknown(message, "Mend the backlog that cannot be read.")),
    ...unfoundedStatuses(facts).map((gap) =>
      partial(gap, "Check the tasks that were marked done by hand, or set them to pending."),
    ),
  );
}

export function auditTrail({ past, eventLog, lastSeq }: ComplianceFacts): Rating {
  const due = [...past.lines.keys()].filter((seq) => seq <= eventLog.writtenSeq);
  const written = new Set(eventLog.lines.map(({ seq }) => seq));
  const missing = due.filter((seq) => !written.has(seq));
  const contradicts = ({ seq, event, ts, commit, verified }: EventLog["lines"][number]) => {
    if (seq > past.state.seq) return seq > lastSeq;
    if (event !== "task_complete") return false;
    const own = past.lines.get(seq)?.find((line) => line.event === event);
    return own?.ts !== ts || own.commit !== commit || own.verified !== verified;
  };
  const contradicted = [...new Set(eventLog.lines.filter(contradicts).map(({ seq }) => seq))];
  const action = `Find out what changed ${EVENTS}. The journal is the record.`;
  return rating(
    [
      `The journal has ${count(past.state.seq, "event")}.`,
      eventLog.files.length > 0
        ? `${due.length - missing.length} of the ${due.length} about tasks are in ${listed(eventLog.files)}.`
        : `There is no ${EVENTS}.`,
    ],
    past.runs.length === 0 && NO_RUN,
    contradicted.length > 0 && fail(`The event log contradicts the journal on ${citeEvents(contradicted)}.`, action),
    missing.length > 0 && partial(`The event log lacks ${citeEvents(missing)}.`, action),
  );
}
