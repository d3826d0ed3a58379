/** The worst first. */
const STATUSES = ["FAIL", "PARTIAL", "UNKNOWN", "PASS"] as const;
export type RatingStatus = (typeof STATUSES)[number];

interface Shortfall {
  status: Exclude<RatingStatus, "PASS">;
  gap: string;
  action: string;
}

/** Sentences. With no fault, the capability passes. */
export interface Rating {
  evidence: string[];
  faults: Shortfall[];
}

export const worst = (statuses: RatingStatus[]): RatingStatus =>
  STATUSES.find((status) => statuses.includes(status)) ?? "PASS";

export const statusOf = ({ faults }: Rating): RatingStatus => worst(faults.map(({ status }) => status));

/** Leaves out whatever did not apply. */
export const rating = (evidence: (string | false)[], ...faults: (Shortfall | false)[]): Rating => ({
  evidence: evidence.filter((sentence) => sentence !== false),
  faults: faults.filter((fault) => fault !== false),
});

export const fail = (gap: string, action: string): Shortfall => ({ status: "FAIL", gap, action });

export const partial = (gap: string, action: string): Shortfall => ({ status: "PARTIAL", gap, action });

export const unknown = (gap: string, action: string): Shortfall => ({ status: "UNKNOWN", gap, action });

export const NO_LANDING = unknown("The journal has no landing.", "Run a backlog, then report again.");

export const NO_RUN = unknown("The journal has no run.", NO_LANDING.action);
