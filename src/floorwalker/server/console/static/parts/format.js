// Numbers and times in words, by the browser's locale. A catalog names no currency, so sums have no sign.

const NOTHING = "–";

function numbers(options) {
  const { format } = new Intl.NumberFormat(undefined, options);
  return (value) => (value == null ? NOTHING : format(value));
}

const places = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });

export const count = numbers(places(0));
export const money = numbers(places(2));
export const score = numbers(places(3));
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = numbers({ style: "percent", ...places(1) });
export const roughPercent = numbers({ style: "percent", maximumSignificantDigits: 3 });
export const change = numbers({ style: "percent", signDisplay: "exceptZero", ...places(1) });
export const milliseconds = numbers({ style: "unit", unit: "millisecond", maximumSignificantDigits: 2 });

export const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const quoted = (text) => `“${text}”`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const columnName = (name) => capitalised(name.replaceAll("_", " "));

/** A rule's times are in UTC where they name no zone. A bare date is that day wherever the reader is. */
export function moment(text) {
  if (text.length === "2027-01-31".length) return new Date(`${text}T00:00`);
  return new Date(/(Z|[+-]\d\d:?\d\d)$/.test(text) ? text : `${text}Z`);
}

const dates = (options) => (text) => {
  const time = moment(text);
  return Number.isNaN(time.getTime()) ? text : time.toLocaleString(undefined, options);
};

export const day = dates({ month: "short", day: "numeric" });
export const date = dates({ dateStyle: "medium" });
export const dateAndTime = dates({ dateStyle: "medium", timeStyle: "short" });
export const hour = dates({ weekday: "short", hour: "numeric" });
