// The icons, each one path on a grid of 16.

const PATHS = {
  ascending: "M8 13V3M4.5 6.5 8 3l3.5 3.5",
  descending: "M8 3v10M4.5 9.5 8 13l3.5-3.5",
  check: "m3 8.5 3.2 3.2L13 4.5",
  chevron: "m6 4 4 4-4 4",
  close: "m4 4 8 8M12 4l-8 8",
  code: "M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  download: "M8 2.5V10M5 7.2l3 3 3-3M3 13h10",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  help: "M5.7 6a2.3 2.3 0 1 1 3.4 2c-.7.4-1.1.9-1.1 1.7M8 12.3v.1",
  info: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M8 7.5V11M8 5.2v.1",
  play: "M5 3.2v9.6L12.5 8z",
  search: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9M10.3 10.3l3.2 3.2",
  stop: "M4 4h8v8H4z",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7",
  warning: "M8 2.5 14 13H2zM8 6.5v3M8 11.2v.1",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
