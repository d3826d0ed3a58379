/** The worst first. */
const STATUSES = ["FAIL", "PARTIAL", "UNKNOWN", "PASS"] as const;
export type Status = (typeof STATUSES)[number];

export interface Fault {
  status: Exclude<Status, "PASS">;
  gap: string;
  action: string;
}

/** Sentences. With no fault, the capability passes. */
export interface Rating {
  evidence: string[];
  faults: Fault[];
}

export const worst = (statuses: Status[]): Status => STATUSES.find((status) => statuses.includes(status)) ?? "PASS";

export const statusOf = ({ faults }: Rating): Status => worst(faults.map(({ status }) => status));

/** Leaves out whatever did not apply. */
export const rating = (evidence: (string | false)[], ...faults: (Fault | false)[]): Rating => ({
  evidence: evidence.filter((sentence) => sentence !== false),
  faults: faults.filter((fault) => fault !== false),
});

export const fail = (gap: string, action: string): Fault => ({ status: "FAIL", gap, action });

export const partial = (gap: string, action: string): Fault => ({ status: "PARTIAL", gap, action });

export const unknown = (gap: string, action: string): Fault => ({ status: "UNKNOWN", gap, action });

export const NO_LANDING = unknown("The journal has no landing.", "Run a backlog, then report again.");

export const NO_RUN = unknown("The journal has no run.", NO_LANDING.action);
