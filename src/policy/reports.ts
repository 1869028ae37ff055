// What agents report. One schema per role gives the type, the validation and the JSON Schema that agents are handed.
import { z } from 'zod';

const text = z.string();

const citation = {
  file: text.optional().describe('A path from the root of the repository'),
  line: z.number().int().optional().describe('A line of that file, counted from 1'),
  command: text.optional().describe('A command that you ran'),
  output: text.optional().describe('The part of its output that matters'),
};

const implementReport = z.object({
  status: z.enum(['DONE', 'DONE_WITH_CONCERNS', 'NO_CHANGE', 'NEEDS_CONTEXT', 'BLOCKED', 'PLAN_CONFLICT']),
  summary: text.default('').describe('What you did and what later tasks need to know'),
  question: text.optional().describe('With NEEDS_CONTEXT: what a person must tell you'),
  advice: text.optional().describe('With BLOCKED or PLAN_CONFLICT: what would let the work go on'),
  concerns: z.array(text).default([]),
  assumptions: z.array(text).default([]),
  answers: z
    .array(
      z.object({
        question: z.union([z.number().int(), text], "expected the question's number").describe("The question's number"),
        answer: text,
        ...citation,
      }),
    )
    .default([]),
  disputes: z
    .array(z.object({ finding: text.describe("The finding's id, such as F1"), reason: text, ...citation }))
    .default([]),
});

const reviewReport = z.object({
  verdict: z.enum(['APPROVED', 'NEEDS_CHANGES']),
  summary: text.default(''),
  findings: z
    .array(
      z.object({
        severity: z.enum(['blocking', 'minor']),
        claim: text,
        basis: z.enum(['verified', 'inferred', 'assumed']).optional(),
        field: text.optional().describe('The name of the specialist review whose field this is in, if any'),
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

export const REPORTS = { implement: implementReport, review: reviewReport, arbitrate: arbitrationReport };

export type Role = keyof typeof REPORTS;
export type ReportOf<R extends Role> = z.infer<(typeof REPORTS)[R]>;
export type ImplementReport = ReportOf<'implement'>;
export type ReviewReport = ReportOf<'review'>;
export type ArbitrationReport = ReportOf<'arbitrate'>;
export type Citation = z.infer<z.ZodObject<typeof citation>>;
