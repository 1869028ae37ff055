// What agents report. One schema per role gives the type, the validation and the JSON Schema that agents are handed.
// The prompts say what each field means.
import { z } from 'zod';
import { planReport } from './planner/report';

const text = z.string();

const citation = {
  file: text.optional(),
  line: z.number().int().optional(),
  command: text.optional(),
  output: text.optional(),
};

const implementReport = z.object({
  status: z.enum(['DONE', 'DONE_WITH_CONCERNS', 'NO_CHANGE', 'NEEDS_CONTEXT', 'BLOCKED', 'PLAN_CONFLICT']),
  summary: text.default(''),
  commit_message: text.optional(),
  question: text.optional(),
  advice: text.optional(),
  concerns: z.array(text).default([]),
  assumptions: z.array(text).default([]),
  answers: z
    .array(
      z.object({
        question: z.union([z.number().int(), text], "expected the question's number"),
        answer: text,
        ...citation,
      }),
    )
    .default([]),
  disputes: z.array(z.object({ finding: text, reason: text, ...citation })).default([]),
});

const reviewReport = z.object({
  verdict: z.enum(['APPROVED', 'NEEDS_CHANGES']),
  findings: z
    .array(
      z.object({
        severity: z.enum(['blocking', 'minor']),
        claim: text,
        basis: z.enum(['verified', 'inferred', 'assumed']).optional(),
        field: text.optional(),
        ...citation,
      }),
    )
    .default([]),
});

const arbitrationReport = z.object({
  verdict: z.enum(['UPHELD', 'OVERRULED', 'UNSETTLED']),
  reason: text.default(''),
  ...citation,
});

export const REPORTS = {
  implement: implementReport,
  review: reviewReport,
  arbitrate: arbitrationReport,
  plan: planReport,
};

export type Role = keyof typeof REPORTS;
export type ReportOf<R extends Role> = z.infer<(typeof REPORTS)[R]>;
export type ImplementReport = ReportOf<'implement'>;
export type ReviewReport = ReportOf<'review'>;
export type ArbitrationReport = ReportOf<'arbitrate'>;
export type Citation = z.infer<z.ZodObject<typeof citation>>;
