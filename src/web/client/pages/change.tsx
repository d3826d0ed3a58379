import { signal } from "@preact/signals";
import { useQuery } from "@tanstack/preact-query";
import { useEffect, useState } from "preact/hooks";
import { count } from "../../../core/text.ts";
import type { Intent } from "../actions.ts";
import { named } from "../actions.ts";
import { mayAct, useView, viewQuery } from "../api.ts";
import { commentsOn, noteOf } from "../diff/comments.tsx";
import { Diff, Size } from "../diff/diff.tsx";
import { ActionButton, Choice } from "../parts/buttons.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import type { TaskPlace } from "../route.ts";
import { changePage, go, pageOf, route } from "../route.ts";
import { stored } from "../stored.ts";
import type { Task } from "./task.tsx";
import { TaskHead, useKeysFor } from "./task.tsx";

const layout = stored<"one" | "two">("diff", "one");
const hasRoom = matchMedia("(min-width: 900px)");
const isWide = signal(hasRoom.matches);
hasRoom.onchange = ({ matches }) => {
  isWide.value = matches;
};

export function ChangePage(place: TaskPlace) {
  const result = useView(place.repository, "task", { plan: place.plan, id: place.id });
  return (
    <div class="page full">
      <Loaded from={result}>{(task) => <Change task={task} place={{ ...place, plan: task.plan }} />}</Loaded>
    </div>
  );
}

function Change({ task, place }: { task: Task; place: TaskPlace }) {
  const { repository, plan, id } = place;
  // The page goes on showing what it first showed, and decisions are about that.
  const [review, show] = useState(task.review);
  const commit = review && !review.asItStands ? review.commit : undefined;
  const isStale = review?.commit !== task.review?.commit || review?.landed !== task.review?.landed;
  // But for the work that is asked for here, which takes its place when it comes.
  const [isTurning, turn] = useState(false);
  useEffect(() => {
    if (!isTurning || !isStale) return;
    turn(false);
    show(task.review);
  }, [isTurning, isStale, task.review]);
  const hasDiff = review !== null || task.hasWork;
  const diff = useQuery({
    ...viewQuery(repository, "diff", { plan, id, commit }, false),
    enabled: hasDiff,
    gcTime: 0,
    structuralSharing: false,
  });
  const comments = commentsOn(place);
  const note = noteOf(comments.value, commit);

  const onward = () =>
    route.value.query.id === id &&
    go(task.next ? changePage({ ...place, id: task.next }) : pageOf(repository, "review", { plan }));
  const intents = task.offers.map((offer): Intent => {
    if (offer.name === "pick") return { repository, offer, onDone: () => turn(true) };
    if (!DECISIONS.includes(offer.name)) return { repository, offer };
    const unseen =
      (isStale && `${id} has changed since this was shown.`) ||
      (!diff.data && "The change is not on the screen yet.") ||
      null;
    const held = { ...offer, whyNot: offer.whyNot ?? unseen, input: { ...offer.input, commit } };
    if (offer.name === "approve") {
      const confirm = note
        ? `${offer.word} ${id}, and drop your ${count(comments.value.length, "unsent comment")}?`
        : offer.confirm;
      return { repository, offer: { ...held, confirm: note || !commit ? confirm : null }, onDone: sent };
    }
    if (!offer.ask || !note) return { repository, offer: held, onDone: onward };
    return {
      repository,
      offer: { ...held, ask: { ...offer.ask, optional: true } },
      enclosed: note,
      compose: (text) => [text.trim(), note].filter(Boolean).join("\n\n"),
      onDone: sent,
    };
  });
  function sent(): void {
    comments.value = [];
    onward();
  }
  useKeysFor(intents);
  const decisions = named(intents, "reject", ...(task.call ? ["comment"] : []), "fix", "approve");

  return (
    <>
      <TaskHead task={task} place={place}>
        {task.next && (
          <a class="button" href={changePage({ ...place, id: task.next })}>
            Next
          </a>
        )}
      </TaskHead>
      <div role="status">
        {isStale && (
          <div class="notice changed">
            <p>
              {task.review
                ? `${id} has another commit up for review now.`
                : `This is no longer up for review: ${id} is ${task.doing}.`}
            </p>
            <button type="button" onClick={() => show(task.review)}>
              Show it as it is now
            </button>
          </div>
        )}
      </div>
      {review && (
        <div class="sheet">
          <p class="prose call">{review.asks}</p>
          {task.call?.answers.includes("pick") && (
            <div class="buttons">
              {named(intents, "pick").map((intent) => (
                <ActionButton key="pick" intent={intent} />
              ))}
            </div>
          )}
          <dl>
            {review.parts.map(({ title, items }) => (
              <div key={title}>
                <dt>{title}</dt>
                <dd>
                  {items.map((item) => (
                    <p key={item} class="prose">
                      {item}
                    </p>
                  ))}
                </dd>
              </div>
            ))}
          </dl>
        </div>
      )}
      {hasDiff ? (
        <Loaded from={diff}>
          {({ files, fileCount, linesLeftOut }) => (
            <>
              <div class="section-head">
                <h2>
                  {count(fileCount, "file")} <Size files={files} />{" "}
                  <span class="quiet">
                    {commit ? (
                      <>
                        at <code>{commit.slice(0, 10)}</code>
                      </>
                    ) : (
                      "as it stands"
                    )}
                  </span>
                </h2>
                <div class="buttons">
                  {!commit && (
                    <button type="button" onClick={() => diff.refetch()}>
                      Refresh
                    </button>
                  )}
                  {isWide.value && (
                    <Choice
                      label="Layout"
                      value={layout.value}
                      options={{ one: "One column", two: "Side by side" }}
                      onChange={(value) => {
                        layout.value = value;
                      }}
                    />
                  )}
                </div>
              </div>
              {linesLeftOut > 0 && (
                <p class="notice changed">
                  The last {count(linesLeftOut, "line")} are not shown. To read them: whilly diff {id}
                </p>
              )}
              {files.length === 0 ? (
                <Empty icon="file" title="It has changed nothing" />
              ) : (
                <Diff
                  key={diff.dataUpdatedAt}
                  files={files}
                  isSplit={isWide.value && layout.value === "two"}
                  remarks={review && mayAct() ? { place, commit } : null}
                />
              )}
            </>
          )}
        </Loaded>
      ) : (
        <Empty icon="file" title="It has no work to show">
          {id} is {task.doing}.
        </Empty>
      )}
      {review && (
        <section class="decide" aria-label="Your decision">
          <p class="quiet">
            {commit && <code>{commit.slice(0, 10)}</code>}{" "}
            {note ? (
              <b>{count(comments.value.length, "comment")} to send</b>
            ) : (
              <span class="wide">Choose a line's number to comment on it.</span>
            )}
          </p>
          <div class="buttons">
            {decisions.map((intent) => (
              <ActionButton
                key={intent.offer.name}
                intent={intent}
                primary={intent.offer.name === (note ? "fix" : "approve")}
              />
            ))}
          </div>
        </section>
      )}
    </>
  );
}

const DECISIONS = ["approve", "fix", "reject", "comment"];
