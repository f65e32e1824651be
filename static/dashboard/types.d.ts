/** The shapes of the API's answers. docs/api.md describes them. */

export type User = { id: string; name: string; admin: boolean };
export type Session = { user: User | null; setup_needed: boolean };

export type Step = { type: "pageview" | "event" | "order"; pattern: string };
export type Goal = { name: string; step: Step };
export type Funnel = { name: string; steps: Step[] };
export type PageGroup = { name: string; pattern: string };

type Named = { id: string; name: string; timezone: string; demo: boolean; role?: "owner" | "viewer" };
export type ListedSite = Named & { hosts: string[]; sparkline: number[] };
export type Site = Named & {
  today: string;
  several_hosts: boolean;
  goals: Goal[];
  funnels: Funnel[];
  page_groups: PageGroup[];
};
export type OwnedSite = Site & {
  hosts: string[];
  snippet: string;
  include_paths: string[];
  exclude_paths: string[];
  exclude_addresses: string[];
  ignore_referrers: string[];
  block_referrers: string[];
  keep_parameters: string[];
  whole_addresses: boolean;
  cookieless: boolean;
  honor_gpc: boolean;
  public_counters: boolean;
};

export type Health = {
  last_hit: string | null;
  refusals: { reason: string; detail: string; hits: number }[];
  untrusted_proxy: boolean;
  proxy_address: string | null;
  proxy_is_cdn: boolean;
  ipv6_without_province: number | null;
};

type Entry = { name: string; label: { zh: string; en: string }; definition: string };
export type Dimension = Entry & { kind: string; private: boolean };
export type Metric = Entry & { format: string };
export type Catalog = { dimensions: Dimension[]; metrics: Metric[] };

/** Dimensions' values and metrics' figures, by name. */
export type Row = Record<string, any>;
export type Labels = Record<string, Record<string, string>>;
/** An estimate's sample, and the first day of each metric that does not reach back far enough. */
export type Notes = { sampled?: number; missing?: Record<string, string> };
export type Report = Notes & {
  totals: Row;
  rows: Row[];
  more: boolean;
  labels?: Labels;
  previous?: Notes & { from: string; to: string; totals?: Row; rows?: Row[]; error?: string };
};

export type Visit = Row & { trail: Row[] };
