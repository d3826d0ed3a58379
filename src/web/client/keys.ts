import { signal } from "@preact/signals";
import type { Intent } from "./actions.ts";
import { begin, dialog, intentsOf, isListed, named, tell } from "./actions.ts";
import { queries, session, viewQuery } from "./api.ts";
import type { TaskPlace } from "./route.ts";
import { changePage, go, pageOf, route, SURFACES, taskPage } from "./route.ts";
import { stored } from "./stored.ts";

export const keysAreOn = stored("keys", true);

/** The actions of the task whose page is open, as that page shows it. */
export const shownIntents = signal<Intent[] | null>(null);

export const KEYS = {
  Look: [
    ["n", "Go to the next task that needs you"],
    ["w", "What has landed, failed and waits"],
    ["d", "The selected task in detail"],
    ["l", "Its log"],
    ["v", "Its diff, landed or not"],
    [":", "Choose an action by its name"],
    ["?", "Show these keys"],
  ],
  Move: [
    ["j k", "Down and up"],
    ["g G", "To the top or the bottom"],
    ["Enter", "Open it; in a diff, comment on the line"],
    ["1 2 3 4 5", SURFACES.map(([, name]) => name).join(", ")],
    ["[ ]", "Another plan of this repository"],
    ["/", "Filter the list"],
    ["Esc", "Close the page"],
  ],
  "Act on the selected task": [
    ["a c x", "Approve or keep, request changes, reject or revert"],
    ["y b", "Permit or deny its request"],
    ["i", "Send its agent a message, or answer"],
    ["f", "Report its handoff as finished"],
    ["e", "Retry it"],
  ],
  "Steer the run": [
    ["p R", "Pause and resume"],
    ["m", "Merge what has landed"],
    ["+ -", "More or fewer tasks at once"],
  ],
};

/** The task of the row that has the focus, or else of the page. */
function selected(): TaskPlace | undefined {
  const place = document.activeElement?.closest<HTMLElement>("[data-task]")?.dataset.task;
  const { repository, query } = route.value;
  if (query.id) return { repository, plan: query.plan ?? "", id: query.id };
  return place ? JSON.parse(place) : undefined;
}

const currentRepository = (): string => route.value.repository || (selected()?.repository ?? session()?.home ?? "");

const runNow = () =>
  queries.fetchQuery(viewQuery(currentRepository(), "run", { plan: route.value.query.plan ?? selected()?.plan }));

async function intentsNow(): Promise<Intent[]> {
  const place = selected();
  const ofTask = async ({ repository, plan, id }: TaskPlace) =>
    intentsOf(repository, (await queries.fetchQuery(viewQuery(repository, "task", { plan, id }))).offers);
  const own = shownIntents.value ?? (place ? await ofTask(place) : []);
  return [...own, ...(currentRepository() ? intentsOf(currentRepository(), (await runNow()).offers) : [])];
}

export async function openMenu(): Promise<void> {
  dialog.value = { menu: (await intentsNow()).filter(isListed), title: selected()?.id ?? "" };
}

function move(by: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  const from = at < 0 && Number.isFinite(by) ? rows.findIndex((row) => row.getBoundingClientRect().top > 100) - by : at;
  rows[Math.max(0, Math.min(rows.length - 1, from + by))]?.focus();
}

async function nextCall(): Promise<void> {
  const { calls, halted } = await queries.fetchQuery(viewQuery(null, "needs"));
  const here = selected();
  const at = calls.findIndex(
    ({ repository, plan, id }) => repository === here?.repository && plan === here.plan && id === here.id,
  );
  const next = calls[(at + 1) % calls.length];
  if (next) go(next.review ? changePage(next) : taskPage(next));
  else if (halted.length > 0) go("/");
  else tell("Nothing needs you.", "good");
}

async function turn(by: number): Promise<void> {
  const { plans, plan } = await runNow();
  const next = plans.at((plans.findIndex(({ name }) => name === plan?.name) + by) % plans.length);
  const { page, query } = route.value;
  if (plans.length < 2) tell("There is no other plan here.", "good");
  else go(pageOf(currentRepository(), query.id ? "" : page, { plan: next?.name }));
}

let changingSlots: Promise<unknown> = Promise.resolve();

/** Each press counts from where the one before has left them. */
export function changeSlots(by: number): Promise<unknown> {
  changingSlots = changingSlots.catch(() => {}).then(() => addSlots(by));
  return changingSlots;
}

async function addSlots(by: number): Promise<void> {
  const { offers, slots } = await runNow();
  const [intent] = named(intentsOf(currentRepository(), offers), "parallel");
  if (intent) await begin({ ...intent, offer: { ...intent.offer, input: { max: Math.max(1, (slots ?? 1) + by) } } });
}

async function act(key: string): Promise<void> {
  const meant = (await intentsNow()).filter(({ offer }) => offer.key === key);
  const intent = meant.find(({ offer }) => !offer.whyNot) ?? meant.at(-1);
  if (intent) await begin(intent);
  else tell("No task is selected. j and k select one.", "good");
}

const show = (page: string) => () =>
  currentRepository() && go(pageOf(currentRepository(), page, { plan: route.value.query.plan }));

function onSelected(pageFor: (place: TaskPlace) => string): void {
  const place = selected();
  if (place) go(pageFor(place));
}

const HANDLERS: Record<string, () => unknown> = {
  ...Object.fromEntries(SURFACES.map(([page], index) => [String(index + 1), show(page)])),
  ...Object.fromEntries([..."acxybifepRm"].map((key) => [key, () => act(key)])),
  j: () => move(1),
  k: () => move(-1),
  g: () => move(-Infinity),
  G: () => move(Infinity),
  n: nextCall,
  w: show("review"),
  d: () => onSelected(taskPage),
  l: () => onSelected((place) => taskPage(place, "log")),
  v: () => onSelected(changePage),
  "[": () => turn(-1),
  "]": () => turn(1),
  "+": () => changeSlots(1),
  "-": () => changeSlots(-1),
  "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
  ":": openMenu,
  "?": () => {
    dialog.value = "help";
  },
  Escape: () => route.value.query.id && show("")(),
};

/** A field that goes away under someone's hands must not turn the rest of their sentence into commands. */
const AFTER_TYPING_MS = 1000;
let typedAtMs = -Infinity;

export function onKey(event: KeyboardEvent): void {
  const inField = (event.target as Element).closest("input:not([type=checkbox],[type=radio]), textarea, select");
  const isStillTyping = !inField && event.timeStamp - typedAtMs < AFTER_TYPING_MS;
  if (inField || isStillTyping) typedAtMs = event.key.length === 1 && !event.ctrlKey ? event.timeStamp : -Infinity;
  const handler = HANDLERS[event.key];
  if (
    !handler ||
    inField ||
    isStillTyping ||
    dialog.value ||
    !keysAreOn.value ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey
  )
    return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(event.key))
    Promise.resolve(handler()).catch((error) => tell(error.message, "bad"));
}
