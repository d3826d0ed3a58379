import { useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { pairedDevices } from "../../../app/devices.ts";
import type { DeviceRole } from "../../../config/devices.ts";
import type { Pairing } from "../../routes/session.ts";
import { tell } from "../actions.ts";
import { mayAct, request, sessionQuery } from "../api.ts";
import { theme } from "../app.tsx";
import { Choice } from "../parts/buttons.tsx";
import { Loaded, Section } from "../parts/states.tsx";
import { readsAloud } from "../parts/terminal.tsx";
import { setNotified, whyNoPush } from "../push.ts";

const failing = (action: () => Promise<unknown>) => () => action().catch((error) => tell(error.message, "bad"));

export function Devices() {
  const own = useQuery(sessionQuery).data;
  const whyNot = whyNoPush();
  async function signOut(): Promise<void> {
    if (!confirm("Sign this browser out? What you have typed and not sent goes too.")) return;
    await request("DELETE", "/api/v1/session");
    localStorage.clear();
    location.assign("/");
  }
  return (
    <div class="page narrow-page">
      <h1>Devices</h1>
      <Section title="This browser">
        <ul class="list settings">
          <Setting name="Notifications" about={whyNot ?? "One call for each need, even while this page is closed."}>
            <button
              type="button"
              aria-disabled={whyNot !== null}
              onClick={failing(async () => whyNot ?? setNotified(!own?.notified))}
            >
              {own?.notified ? "Turn off" : "Turn on"}
            </button>
          </Setting>
          <Setting name="Appearance">
            <Choice
              label="Appearance"
              value={theme.value}
              options={{ system: "System", light: "Light", dark: "Dark" }}
              onChange={(value) => {
                theme.value = value;
              }}
            />
          </Setting>
          <Setting name="Terminals for a screen reader" about="A terminal's lines are then read out.">
            <input
              type="checkbox"
              aria-label="Terminals for a screen reader"
              checked={readsAloud.value}
              onChange={(event) => {
                readsAloud.value = event.currentTarget.checked;
              }}
            />
          </Setting>
          <Setting name="Signed in" about={mayAct() ? "It can do all that you can." : "It may only look."}>
            <button type="button" onClick={failing(signOut)}>
              Sign out
            </button>
          </Setting>
        </ul>
      </Section>
      {mayAct() && <Paired own={own?.device} />}
    </div>
  );
}

const Setting = ({ name, about, children }: { name: string; about?: string; children: ComponentChildren }) => (
  <li class="row">
    <span class="what">
      <span class="title">{name}</span>
      {about && <span class="quiet">{about}</span>}
    </span>
    {children}
  </li>
);

function Paired({ own }: { own: string | null | undefined }) {
  const [pairing, setPairing] = useState<Pairing>();
  const result = useQuery({
    queryKey: ["devices"],
    queryFn: () => request<{ devices: ReturnType<typeof pairedDevices> }>("GET", "/api/v1/devices"),
    refetchInterval: pairing ? 2000 : false,
  });
  // Its code has been spent.
  useEffect(() => setPairing(undefined), [result.data?.devices.length]);
  const pair = (role: DeviceRole) =>
    failing(async () => setPairing(await request("POST", "/api/v1/pairings", { role })));
  const signOut = (id: string, name: string) =>
    failing(
      async () =>
        confirm(`Sign ${name} out? It will need a new code.`) &&
        request("DELETE", `/api/v1/devices/${id}`).then(() => result.refetch()),
    );
  return (
    <>
      <Section title="Pair a phone">
        <div class="card">
          {pairing ? (
            <Code pairing={pairing} />
          ) : (
            <p class="quiet">
              A code signs one browser in. On a phone, add whilly to the Home Screen and turn notifications on.
            </p>
          )}
          <div class="buttons">
            <button type="button" class="primary" onClick={pair("full")}>
              Show a code
            </button>
            <button type="button" onClick={pair("read")}>
              Show a read-only code
            </button>
          </div>
        </div>
      </Section>
      <Section title="Signed in" count={result.data?.devices.length}>
        <Loaded from={result}>
          {({ devices }) => (
            <ul class="list settings">
              {devices.map(({ id, name, role, origin, paired_at, notified }) => (
                <Setting
                  key={id}
                  name={name}
                  about={[
                    role === "read" && "read-only",
                    notified && "notified",
                    `paired ${paired_at.slice(0, 10)} at ${origin}`,
                  ]
                    .filter(Boolean)
                    .join(" · ")}
                >
                  {id === own ? (
                    <span class="quiet">this one</span>
                  ) : (
                    <button type="button" aria-label={`Revoke ${name}`} onClick={signOut(id, name)}>
                      Revoke
                    </button>
                  )}
                </Setting>
              ))}
            </ul>
          )}
        </Loaded>
      </Section>
    </>
  );
}

function Code({ pairing: { qr, code, url, minutes, isLocal } }: { pairing: Pairing }) {
  const squares = qr.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return (
    <div class="pairing" role="status">
      <svg viewBox={`0 0 ${qr.length} ${qr.length}`} role="img" aria-label="A QR code of the link">
        <path d={squares} />
      </svg>
      <div class="stack">
        <p>
          Scan it, or open <code>{url.split("#")[0]}</code> and type:
        </p>
        <p class="code">{code}</p>
        <p class="quiet">It works once, within {minutes} minutes.</p>
        {isLocal && (
          <p class="urgent">
            A phone cannot reach that address. Start <code>whilly web</code> with <code>--url</code>, behind Tailscale
            or another proxy.
          </p>
        )}
      </div>
    </div>
  );
}
