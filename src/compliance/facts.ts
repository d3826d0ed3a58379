import type { Given } from "../config/layers/given.ts";
import { ownFiles } from "../config/places.ts";
import { loadSettings } from "../config/settings.ts";
import type { Sha } from "../core/events.ts";
import { choosePlan } from "../core/select.ts";
import { Journal } from "../journal/journal.ts";
import { type Plan, readPlans } from "../project/plans.ts";
import { loadProject, type Project } from "../project/project.ts";
import { auditBranches, type Branches, readTips } from "./branches.ts";
import { type DocMismatch, settingsInDocs } from "./docs.ts";
import { type EventLog, readEventLog } from "./event-log.ts";
import { type Landed, settle } from "./landed.ts";
import { type RunHistory, readPast } from "./past.ts";

/** All that a report is computed from. */
export interface ComplianceFacts {
  /** With the latest plan's flags, as `whilly resume` would have it. */
  project: Project;
  given: Given[];
  head: Sha | null;
  past: RunHistory;
  /** The journal's last event, once all else had been read. A run may have gone on meanwhile. */
  lastSeq: number;
  landed: Landed[];
  branches: Branches;
  eventLog: EventLog;
  backlogs: Plan[];
  docs: DocMismatch[];
}

export async function gatherFacts(root: string, docsFolder: string | null): Promise<ComplianceFacts> {
  const journal = Journal.read(ownFiles(root).journal);
  try {
    const past = readPast(journal.eventsAfter(0));
    const flags = choosePlan(past.state, undefined)?.flags ?? {};
    const project = await loadProject(root, flags);
    const { settings, given } = loadSettings(root, flags);
    const tips = await readTips(root);
    const eventLog = readEventLog(project, past);
    const backlogs = await readPlans(root, past.state);
    const later = journal.eventsAfter(past.state.seq);
    const branches = await auditBranches(root, past, later, tips);
    return {
      // The report describes every setting, and so also a program that it may not run.
      project: { ...project, settings },
      given,
      head: tips.own.get(null) ?? null,
      past,
      lastSeq: later.at(-1)?.seq ?? past.state.seq,
      landed: settle(past.landings, branches),
      branches,
      eventLog,
      // What has landed since is not in `past`, though its backlog may show it.
      backlogs: backlogs.filter(({ record }) =>
        later.every(({ type, plan }) => type !== "task_landed" || plan !== record?.plan),
      ),
      docs: docsFolder ? settingsInDocs(docsFolder, { ...project, settings }) : [],
    };
  } finally {
    journal.close();
  }
}
