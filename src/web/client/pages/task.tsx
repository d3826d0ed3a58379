import { useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { assertDefined } from "../../../core/errors.ts";
import { capital, compact, dollars, shorten } from "../../../core/text.ts";
import type { Views } from "../../views/index.ts";
import type { Intent } from "../actions.ts";
import { intentsOf, named } from "../actions.ts";
import { useView, viewQuery } from "../api.ts";
import { shownIntents } from "../keys.ts";
import { ActionButton, MenuButton } from "../parts/buttons.tsx";
import { Answers } from "../parts/call.tsx";
import { Icon } from "../parts/icon.tsx";
import { Check, Mark, Moments, timeOf } from "../parts/rows.tsx";
import { Empty, Loaded, Section } from "../parts/states.tsx";
import { LiveTerminal } from "../parts/terminal.tsx";
import type { TaskPlace } from "../route.ts";
import { changePage, pageOf, route, taskPage } from "../route.ts";
import { Elapsed } from "./overview.tsx";

export type Task = Views["task"];

const LOG_MS = 2000;

/** While the page is open, keys act on its task as it shows it. */
export function useKeysFor(intents: Intent[]): void {
  useLayoutEffect(() => {
    shownIntents.value = intents;
    return () => {
      shownIntents.value = null;
    };
  });
}

export function TaskPage(place: TaskPlace) {
  const result = useView(place.repository, "task", { plan: place.plan, id: place.id });
  return (
    <div class="page">
      <Loaded from={result}>
        {(task) => <Body task={task} place={{ ...place, plan: task.plan }} readAtMs={result.dataUpdatedAt} />}
      </Loaded>
    </div>
  );
}

/** The top of a task's page and of its change's. */
export function TaskHead({ task, place, children }: { task: Task; place: TaskPlace; children: ComponentChildren }) {
  const { page, query } = route.value;
  const tabs = { "": "Task", change: "Change", prompts: "Prompts", log: "Log", history: "History" };
  const open = page === "change" ? page : (query.tab ?? "");
  return (
    <>
      <header class="head">
        <div class="meta">
          <a class="crumb" href={pageOf(place.repository, page === "change" ? "review" : "", { plan: task.plan })}>
            <Icon name="back" /> {page === "change" ? "Review" : "Overview"}
          </a>
          <span class="id">{task.id}</span>
          <span class={`pill ${task.tone}`} role="status">
            {task.doing}
          </span>
          <div class="buttons">
            {children}
            <MenuButton />
          </div>
        </div>
        <h1>{task.title}</h1>
      </header>
      <div class="tab-line">
        <nav class="tabs" aria-label="The task's pages">
          {Object.entries(tabs).map(([tab, word]) => (
            <a
              key={tab}
              href={tab === "change" ? changePage(place) : taskPage(place, tab)}
              aria-current={tab === open ? "page" : undefined}
            >
              {word}
            </a>
          ))}
        </nav>
      </div>
    </>
  );
}

function Body({ task, place, readAtMs }: { task: Task; place: TaskPlace; readAtMs: number }) {
  const run = useView(place.repository, "run", { plan: task.plan }).data;
  const intents = intentsOf(place.repository, task.offers);
  useKeysFor(intents);
  const { tab } = route.value.query;
  const { call } = task;
  const usual = named(intents, "send", ...(task.status === "skipped" ? ["rerun"] : []), "cancel").filter(
    ({ offer }) => !offer.whyNot && !call?.answers.includes(offer.name),
  );
  return (
    <>
      <TaskHead task={task} place={place}>
        <div class="buttons wide">
          {usual.map((intent) => (
            <ActionButton key={intent.offer.name} intent={intent} />
          ))}
        </div>
      </TaskHead>
      <div class="two">
        <div>
          {call ? (
            <section class={`card ${task.tone}`} aria-label="What it needs">
              <p class="prose call">{call.text}</p>
              <Answers
                place={place}
                call={call}
                intents={[...intents, ...intentsOf(place.repository, run?.offers ?? [])]}
                isChange={task.review !== null && call.answers.includes("approve")}
                isOnPage
              />
            </section>
          ) : (
            task.remark && <p class="notice prose">{capital(task.remark)}</p>
          )}
          {tab === "history" && <History place={place} />}
          {(tab === "log" || tab === "prompts") && (
            <Log key={tab} place={place} task={task} part={tab === "log" ? "output" : "prompt"} />
          )}
          {!tab && <About task={task} place={place} />}
        </div>
        <Properties task={task} place={place} readAtMs={readAtMs} />
      </div>
    </>
  );
}

const STEP_ICONS = {
  running: "busy",
  ok: "good",
  fail: "bad",
  rejected: "bad",
  skip: "skipped",
  needs_human: "urgent",
} as const;

function About({ task, place }: { task: Task; place: TaskPlace }) {
  const { description, items, criteria, summary, report, checks, concerns, pipeline, terminal } = task;
  const attempts = useView(place.repository, "history", { plan: task.plan, id: task.id }).data?.attempts ?? [];
  const lists = {
    Steps: items.map(({ id, text }) => `${id} ${text}`),
    "Acceptance criteria": criteria,
    Flagged: concerns.map((phrase) => `It ${phrase}.`),
  };
  return (
    <>
      {terminal && <LiveTerminal key={terminal.id} repository={place.repository} terminal={terminal} />}
      {task.lacksTmux && (
        <p class="notice">
          This run does not use tmux, so there is no terminal to show.{" "}
          <a class="link" href={taskPage(place, "log")}>
            Follow its log
          </a>
        </p>
      )}
      {Object.entries({ Task: description, "Its summary": summary, "Its last report": report }).map(
        ([title, text]) =>
          text && (
            <Section key={title} title={title}>
              <p class="prose">{text}</p>
            </Section>
          ),
      )}
      {Object.entries(lists).map(
        ([title, texts]) =>
          texts.length > 0 && (
            <Section key={title} title={title}>
              <ul class="bullets prose">
                {texts.map((text) => (
                  <li key={text}>{text}</li>
                ))}
              </ul>
            </Section>
          ),
      )}
      {checks.length > 0 && (
        <Section title="Checks">
          <ul class="list">
            {checks.map((check) => (
              <li key={check.place + check.name} class="row">
                <Check check={check} />
              </li>
            ))}
          </ul>
        </Section>
      )}
      {attempts.length > 0 && (
        <Section title="Attempts" count={attempts.length}>
          <ol class="list">
            {attempts.map(({ atMs, agent, costUsd, report, failure }, index) => (
              <li key={atMs} class="row">
                <Icon name={failure ? "bad" : (report?.status === "complete" && "good") || "quiet"} />
                <span class="what">
                  <span class="title">
                    Attempt {index + 1} <span class="quiet">by {agent}</span>
                  </span>
                  {[...new Set([report?.message, failure])].map(
                    (text) =>
                      text && (
                        <span key={text} class="prose quiet">
                          {shorten(text, 600)}
                        </span>
                      ),
                  )}
                </span>
                {costUsd !== null && <span class="number">{dollars(costUsd)}</span>}
                <time class="number wide">{timeOf(atMs)}</time>
              </li>
            ))}
          </ol>
        </Section>
      )}
      {pipeline.length > 0 && (
        <details class="section">
          <summary>Pipeline</summary>
          <ol class="pipeline">
            {pipeline.map(({ depth, text, state }, index) => (
              <li key={index} style={{ paddingLeft: depth * 18 }}>
                <Icon name={state ? STEP_ICONS[state] : "quiet"} /> {text}{" "}
                {state && <span class="unseen">{state}</span>}
              </li>
            ))}
          </ol>
        </details>
      )}
    </>
  );
}

function Properties({ task, place, readAtMs }: { task: Task; place: TaskPlace; readAtMs: number }) {
  const { agent, tokens, links } = task;
  const code = (text: string | null | undefined) =>
    text && (
      <code class="cut" title={text}>
        {text}
      </code>
    );
  const others = (tasks: Task["after"]) =>
    tasks.length > 0 &&
    tasks.map((other) => (
      <a key={other.id} class="meta" href={taskPage({ ...place, id: other.id })} title={other.title}>
        <Mark task={other} /> <span class="cut">{other.id}</span> <span class="unseen">{other.doing}</span>
      </a>
    ));
  const facts = {
    Agent: agent && [agent.agent, agent.model].filter(Boolean).join(" · "),
    Time: task.startedAtMs !== null && <Elapsed task={task} run={{ ...task, readAtMs }} />,
    Cost: task.cost,
    Tokens: tokens.input > 0 && `${compact(tokens.input)} in, ${compact(tokens.output)} out`,
    After: others(task.after),
    Blocks: others(task.blocks),
    ...Object.fromEntries(
      links.map(({ name, url }) => [
        name,
        <a key={name} class="link" href={url} target="_blank" rel="noreferrer">
          {url}
        </a>,
      ]),
    ),
    Commit: code(task.commit?.slice(0, 10)),
    Branch: code(task.branch),
    Worktree: code(task.worktree),
    "Kept work":
      task.keptWork.length > 0 &&
      task.keptWork.map(({ ref, what }) => (
        <p key={ref}>
          {what}: {code(ref)}
        </p>
      )),
  };
  return (
    <dl class="properties">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function History({ place }: { place: TaskPlace }) {
  const result = useView(place.repository, "history", { plan: place.plan, id: place.id });
  return (
    <Loaded from={result}>
      {({ moments }) =>
        moments.length > 0 ? (
          <Moments moments={moments} plan={place.plan} />
        ) : (
          <Empty icon="runs" title="Nothing has happened yet" />
        )
      }
    </Loaded>
  );
}

function Log({
  place: { repository, plan, id },
  task,
  part,
}: {
  place: TaskPlace;
  task: Task;
  part: "output" | "prompt";
}) {
  const result = useQuery({
    ...viewQuery(repository, "log", { plan, id }),
    refetchInterval: task.status === "in_progress" && LOG_MS,
  });
  const block = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(part === "output");
  const text = result.data?.[part];
  useLayoutEffect(() => {
    if (isAtEnd.current) block.current?.scrollTo(0, block.current.scrollHeight);
  }, [text]);
  function noteScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = assertDefined(block.current);
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < 20;
  }
  return (
    <Loaded from={result}>
      {() =>
        text ? (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
          <pre class="block log" ref={block} tabIndex={0} onScroll={noteScroll}>
            {text}
          </pre>
        ) : (
          <Empty
            icon="file"
            title={part === "output" ? "It has printed nothing yet" : "No agent has been given it yet"}
          />
        )
      }
    </Loaded>
  );
}
