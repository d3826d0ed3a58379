import * as z from "zod";
import { ServiceError, UserError } from "../../core/errors.ts";
import type { Repo } from "./address.ts";
import { allPages, type Gh, PAGE, pageOf } from "./gh.ts";
import { ISSUE_FIELDS, type Issue, issueShape } from "./issues.ts";

interface BoardAddress {
  host: string;
  owner: string;
  number: number;
  /** With no view or query. */
  url: string;
}

export function boardAt(url: string): BoardAddress {
  const [, host, kind, owner, number] =
    /^https?:\/\/([^/@]+)\/(users|orgs)\/([\w-]+)\/projects\/(\d{1,9})(?:[/?#]|$)/i.exec(url.trim()) ?? [];
  if (!host || !owner)
    throw new UserError(`"${url}" is no project's address. One looks like https://github.com/orgs/NAME/projects/1`);
  const at = host.toLowerCase();
  return { host: at, owner, number: Number(number), url: `https://${at}/${kind}/${owner}/projects/${number}` };
}

const STATUS_FIELD = "... on ProjectV2SingleSelectField { id options { id name color description } }";
const BOARD = `query($owner: String!, $number: Int!) { repositoryOwner(login: $owner) { ... on ProjectV2Owner {
  projectV2(number: $number) { id title field(name: "Status") { ${STATUS_FIELD} } }
} } }`;
const COLUMN = `column: fieldValueByName(name: "Status") { ... on ProjectV2ItemFieldSingleSelectValue { name } }`;
const CARDS = `query($id: ID!, $after: String) { node(id: $id) { ... on ProjectV2 { items(first: 100, after: $after) {
  nodes { id isArchived ${COLUMN} content { __typename ... on DraftIssue { title } ... on Issue { ${ISSUE_FIELDS} } } } ${PAGE}
} } } }`;
const CARD_OF = `query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) {
  issue(number: $number) { id projectItems(first: 100) { nodes { id project { id } ${COLUMN} } } }
} }`;
const ADD = `mutation($project: ID!, $issue: ID!) {
  addProjectV2ItemById(input: { projectId: $project, contentId: $issue }) { item { id } }
}`;
const MOVE = `mutation($input: UpdateProjectV2ItemFieldValueInput!) { updateProjectV2ItemFieldValue(input: $input) { clientMutationId } }`;
const SET_COLUMNS = `mutation($input: UpdateProjectV2FieldInput!) { updateProjectV2Field(input: $input) { clientMutationId } }`;
const CONVERT = `mutation($item: ID!, $repository: ID!) {
  convertProjectV2DraftIssueItemToIssue(input: { itemId: $item, repositoryId: $repository }) { item { content { ... on Issue { ${ISSUE_FIELDS} } } } }
}`;
const REPOSITORY = "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id } }";

const text = z.string();
const withId = z.object({ id: z.string() });
const option = z.object({ id: text, name: text, color: text, description: text });
const project = z.object({
  id: text,
  title: text,
  field: withId
    .extend({ options: z.array(option) })
    .nullable()
    .catch(null),
});
const board = z.object({ repositoryOwner: z.object({ projectV2: project.nullable() }).nullable() });
const column = z
  .object({ name: text.optional() })
  .nullable()
  .transform((value) => value?.name ?? null);
const content = z.union([
  issueShape.transform((issue) => ({ issue })),
  z.object({ __typename: z.literal("DraftIssue"), title: text }).transform(({ title }) => ({ draft: title })),
  z.unknown().transform(() => ({})),
]);
const cards = z.object({
  node: z.object({ items: pageOf(withId.extend({ isArchived: z.boolean(), column, content })) }),
});
const onBoards = z.array(withId.extend({ project: withId, column }).nullable());
const cardOf = z.object({
  repository: z.object({ issue: withId.extend({ projectItems: z.object({ nodes: onBoards }) }) }),
});
const converted = z.object({
  convertProjectV2DraftIssueItemToIssue: z.object({ item: z.object({ content: issueShape }) }),
});

interface Card {
  id: string;
  column: string | null;
  issue?: Issue;
  /** The title of a card that is no issue yet. */
  draft?: string;
}

/** Columns are often dressed up, as in "🏗 In progress" or "To-do". */
export const bare = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || name;

/** A Projects v2 board. Its columns are the options of its Status field. */
export class Board {
  private constructor(
    private readonly gh: Gh,
    readonly address: BoardAddress,
    readonly title: string,
    private readonly id: string,
    private readonly field: { id: string; options: z.output<typeof option>[] },
  ) {}

  static async open(gh: Gh, address: BoardAddress): Promise<Board> {
    const { owner, number, url } = address;
    const found = (await gh.query(BOARD, { owner, number }, board)).repositoryOwner?.projectV2;
    if (!found) throw new ServiceError("missing", `There is no project at ${url}, or your login cannot see it.`);
    if (!found.field) throw new ServiceError("missing", `${url} has no single-select field named Status. Add one.`);
    return new Board(gh, address, found.title, found.id, found.field);
  }

  get columns(): string[] {
    return this.field.options.map(({ name }) => name);
  }

  /** As the board spells it. */
  column(name: string): string | undefined {
    return this.columns.find((own) => own === name) ?? this.columns.find((own) => bare(own) === bare(name));
  }

  /** In the board's order, without the archived. */
  async cards(): Promise<Card[]> {
    const all = await allPages(async (after) => (await this.gh.query(CARDS, { id: this.id, after }, cards)).node.items);
    return all.flatMap(({ id, isArchived, column, content }) => (isArchived ? [] : { id, column, ...content }));
  }

  /** Puts the issue on the board if it is not there. Returns false if its card is in that column already. */
  async move(repo: Repo, number: number, name: string): Promise<boolean> {
    const target = this.field.options.find((own) => own.name === this.column(name));
    if (!target) {
      const fix = `Add it with whilly board ensure, or map the status to one of: ${this.columns.join(", ")}`;
      throw new ServiceError("missing", `${this.address.url} has no column "${name}". ${fix}.`);
    }
    const { issue } = (await this.gh.query(CARD_OF, { owner: repo.owner, name: repo.name, number }, cardOf)).repository;
    const card = issue.projectItems.nodes.find((item) => item?.project.id === this.id);
    if (card?.column === target.name) return false;
    const added = z.object({ addProjectV2ItemById: z.object({ item: withId }) });
    const item =
      card ?? (await this.gh.mutate(ADD, { project: this.id, issue: issue.id }, added)).addProjectV2ItemById.item;
    const input = {
      projectId: this.id,
      itemId: item.id,
      fieldId: this.field.id,
      value: { singleSelectOptionId: target.id },
    };
    await this.gh.mutate(MOVE, { input }, z.unknown());
    return true;
  }

  /** GitHub replaces the whole list, and empties each column that comes without its id. */
  async addColumns(names: string[]): Promise<void> {
    const fresh = names.map((name) => ({ name, color: "GRAY", description: "" }));
    const input = { fieldId: this.field.id, singleSelectOptions: [...this.field.options, ...fresh] };
    if (fresh.length > 0) await this.gh.mutate(SET_COLUMNS, { input }, z.unknown());
  }

  /** The card stays, and becomes the issue's, so this cannot make two. */
  async issueFrom(card: Card, { owner, name }: Repo): Promise<Issue> {
    const { id } = (await this.gh.query(REPOSITORY, { owner, name }, z.object({ repository: withId }))).repository;
    const answer = await this.gh.mutate(CONVERT, { item: card.id, repository: id }, converted);
    return answer.convertProjectV2DraftIssueItemToIssue.item.content;
  }
}
