import { count } from "../../../core/text.ts";
import { intentsOf, named } from "../actions.ts";
import { ActionButton } from "../parts/buttons.tsx";
import { Icon } from "../parts/icon.tsx";
import { Doing, TaskLink, useList } from "../parts/rows.tsx";
import { Loaded, Section } from "../parts/states.tsx";
import { changePage, route } from "../route.ts";
import type { Run } from "./run.tsx";

/** What happened while the person was away. */
export function Summary({ run }: { run: Run }) {
  const { result, more } = useList("summary");
  const { repository } = route.value;
  const merge = named(intentsOf(repository, run.offers), "merge");
  return (
    <Loaded from={result}>
      {({ unread, first, waiting, failed, landed }) => (
        <>
          <div class="card inline lead">
            <Icon name={first ? "comment" : "good"} />
            <div class="what">
              <h2>{first ? `${count(unread, "change")} to read` : "No change is left to read"}</h2>
              <p class="quiet">
                {first
                  ? "Those that wait for you come first, and then the riskiest."
                  : (merge[0]?.offer.whyNot ?? `What has landed can be merged into ${run.plan?.base ?? "HEAD"}.`)}
              </p>
            </div>
            <div class="buttons">
              {first ? (
                <a
                  class="button primary"
                  data-row
                  href={changePage({ repository, plan: run.plan?.name ?? "", id: first })}
                >
                  Go through them
                </a>
              ) : (
                merge.map((intent) => <ActionButton key="merge" intent={intent} primary />)
              )}
            </div>
          </div>
          {Object.entries({ "Waiting for you": waiting, Failed: failed }).map(
            ([title, list]) =>
              list.total > 0 && (
                <Section key={title} title={title} count={list.total}>
                  <ul class="list">
                    {list.rows.map((task) => (
                      <TaskLink
                        key={task.id}
                        task={task}
                        href={task.toReview ? changePage({ ...task, repository }) : undefined}
                      />
                    ))}
                  </ul>
                  {more(list)}
                </Section>
              ),
          )}
          {landed.total > 0 && (
            <Section title="Landed" count={landed.total}>
              <ul class="list">
                {landed.rows.map((task) => (
                  <TaskLink
                    key={task.id}
                    task={task}
                    remark={task.risks.join("; ")}
                    href={changePage({ ...task, repository })}
                  >
                    <span class="number wide long">{count(task.lines, "line")}</span>
                    <Doing
                      task={
                        task.kept
                          ? { tone: "good", doing: "kept" }
                          : { tone: task.risks.length > 0 ? "urgent" : "quiet", doing: "unread" }
                      }
                    />
                  </TaskLink>
                ))}
              </ul>
              {more(landed)}
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}
