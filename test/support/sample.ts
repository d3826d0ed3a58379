/** `npm run test:thorough` runs every variant of the slow tests. The usual suite runs those that `sample` picks. */
export const THOROUGH = Boolean(process.env.THOROUGH);

export const sample = (cases, ...indexes) => (THOROUGH ? cases : indexes.map((index) => cases.at(index)));
