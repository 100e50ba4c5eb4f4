// What the server sends: the fields that the page reads.

export interface CodeFile {
  name: string;
  text?: string;
  base64?: string;
}

export interface Item {
  name: string;
  title: string;
  unit: string;
  standing: "new" | "started" | "solved";
}

export interface Overview {
  title: string;
  exercises: Item[];
  isolation: { backend: string; layers: string[] } | null;
  missing_layers: Record<string, string>;
  problem: string | null;
  policy: { cpu_seconds: number; memory_mb: number; output_kb: number; disk_mb: number };
  model: { name: string; may_be_remote: boolean } | null;
}

export type Markup = string | { tag: string; children: Markup[]; value?: string };

export interface Lesson {
  key: string;
  title: string;
  task: Markup[];
  starter: CodeFile[];
  provided: CodeFile[];
  draft: { revision: number; files: CodeFile[] } | null;
}

export interface Version {
  id: number;
  saved_at: number;
  status: string | null;
  passed: number | null;
  total: number | null;
}

export interface Failure {
  name: string;
  hidden: boolean;
  expected: string | null;
  actual: string | null;
  diff?: string;
  transcript?: string;
}

export interface OutputFile {
  name: string;
  size: number;
  media_type: string;
  text: string | null;
  base64: string | null;
}

export interface Result {
  status: "passed" | "failed" | "blocked" | "timeout" | "error";
  error: object | null;
  stdout: string;
  stderr: string;
  test_results: {
    passed: number;
    failed: number;
    failures: Failure[];
    passes?: string[];
    skipped?: number;
    notes?: string[];
    unjudged?: string[];
  };
  files: OutputFile[];
}

export interface Feedback {
  headline: string;
  explanation: string;
  cause: string | null;
  file: string | null;
  line: number | null;
  hints: string[];
  question: string | null;
}

export interface Step {
  event: "call" | "line" | "return" | "raise";
  file: string;
  line: number;
  function: string;
  depth: number;
  variables: Record<string, string>;
  output: string;
  value: string;
}

export interface Review {
  feedback: Feedback;
  test: { failure: Failure; setup: string; printed: string } | null;
  trace: { steps: Step[]; cut: boolean } | null;
  code: Record<string, string>;
}

export interface Reply {
  text: string | null;
  reason: string | null;
  notice: string | null;
}

export interface Prompt {
  url: string;
  body: { messages: { role: string; content: string }[] };
}

export type LiveEvent =
  | { type: "output"; stream: "stdout" | "stderr"; text: string }
  | { type: "input" }
  | { type: "result"; result: Result }
  | ({ type: "feedback" } & Review)
  | ({ type: "prompt" } & Prompt)
  | { type: "reply"; reply: Reply }
  | { type: "warning" | "setback"; message: string }
  | { type: "generated"; name: string | null }
  | { type: "fault"; error: { type: string; message: string } };
