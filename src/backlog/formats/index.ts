import type { BacklogFormat } from "../../ports/format.ts";
import type { Data } from "../syntax/data.ts";
import type { Markdown } from "../syntax/markdown.ts";
import { backlogMdTask } from "./backlog-md.ts";
import { beads } from "./beads.ts";
import { bmad } from "./bmad.ts";
import { checklist, everyBox } from "./checklist.ts";
import { gsd, gsdPlan } from "./gsd.ts";
import { headings, phases } from "./headings.ts";
import { kiro } from "./kiro.ts";
import { openSpec } from "./openspec.ts";
import { ralph } from "./ralph.ts";
import { ralphex } from "./ralphex.ts";
import { ralphy } from "./ralphy.ts";
import { specKit } from "./spec-kit.ts";
import { superpowers } from "./superpowers.ts";
import { table } from "./table.ts";
import { taskMaster } from "./task-master.ts";
import { whilly } from "./whilly.ts";

// The first that recognises a document reads it, so the least particular come last.

export const MARKDOWN_FORMATS: BacklogFormat<Markdown>[] = [
  ...[backlogMdTask, gsdPlan, gsd, specKit, openSpec, ralphex, superpowers],
  ...[headings, kiro, table, checklist, phases, everyBox],
];

export const DATA_FORMATS: BacklogFormat<Data>[] = [beads, bmad, ralph, taskMaster, ralphy, whilly];
