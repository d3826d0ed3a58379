import type { Views } from "../../views/index.ts";
import type { Intent } from "../actions.ts";
import { named } from "../actions.ts";
import type { TaskPlace } from "../route.ts";
import { changePage, taskPage } from "../route.ts";
import { ActionButton, Composer } from "./buttons.tsx";

type Call = NonNullable<Views["task"]["call"]>;

/** The ways to answer what a task wants, the likeliest first. */
export function Answers({
  place,
  call,
  intents,
  isChange,
  isOnPage,
}: {
  place: TaskPlace;
  call: Call;
  intents: Intent[];
  isChange: boolean;
  isOnPage?: boolean;
}) {
  const [first, ...rest] = named(intents, ...call.answers);
  const isWritten = first?.offer.ask && first.offer.name !== "resume";
  return (
    <>
      {first && isWritten && <Composer intent={first} />}
      <div class="buttons">
        {isChange && (
          <a class={`button ${isWritten ? "" : "primary"}`} href={changePage(place)}>
            Review the change
          </a>
        )}
        {first && !isWritten && <ActionButton intent={first} primary={!isChange} />}
        {rest.map((intent) => (
          <ActionButton key={intent.offer.name} intent={intent} />
        ))}
        {call.isInPane && !isOnPage && (
          <a class="button primary" href={taskPage(place)}>
            Open its terminal
          </a>
        )}
        {call.kind === "handoff" && (
          <a class="button" href={taskPage(place, "prompts")}>
            Read its prompt
          </a>
        )}
      </div>
    </>
  );
}
