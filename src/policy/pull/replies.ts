// What is posted once a proposal's follow-up has landed and is pushed.
import { markdownText } from '../../text/escape';
import { head, paragraphs, shortList } from '../../text/excerpt';
import type { LineComment } from './forge-facts';
import { withReplyMark } from './marks';
import { commentItem } from './proposals';
import type { Proposal } from './pull';

export type Outcome =
  | { kind: 'commit'; commit: string; files: string[]; summary: string }
  | { kind: 'no_change'; summary: string }
  | { kind: 'cut' };

/** With no `to`, it is a comment on the request as a whole. */
export interface Reply {
  to?: LineComment;
  items: string[];
  body: string;
}

const MAX_WORDS = 1500;
const ABOUT_ONE = /^[\s*_-]*Comment (\d+)[*_]*\s*[:.][*_]*(.*)$/gim;
const SIGNATURE = '<sub>Posted by execgraph. The quoted words are a coding agent’s.</sub>';

/** A follow-up's summary, less its lines for single comments. */
export const withoutReplies = (summary: string): string => summary.replace(ABOUT_ONE, '').trim();

function leadOf(outcome: Outcome, path?: string): string {
  if (outcome.kind === 'cut') return 'Nothing was changed: a person cut the follow-up.';
  if (outcome.kind === 'no_change') return 'Nothing was changed.';
  return path === undefined || outcome.files.includes(path)
    ? `Answered in ${outcome.commit}, which passed the checks.`
    : `Answered in ${outcome.commit}, which passed the checks and does not change this file.`;
}

export function repliesTo(proposal: Proposal, outcome: Outcome): Reply[] {
  if (proposal.kind === 'conflict') return [];
  const summary = outcome.kind === 'cut' ? '' : outcome.summary;
  const own = new Map([...summary.matchAll(ABOUT_ONE)].map(([, number, words = '']) => [Number(number), words]));
  const general = withoutReplies(summary) || summary;
  const reply = (lead: string, words: string, items: string[], to?: LineComment): Reply => {
    const quote = words.trim() && `> ${markdownText(head(words, MAX_WORDS))}`;
    return { to, items, body: withReplyMark(paragraphs(lead, quote, quote && SIGNATURE), items) };
  };
  if (proposal.kind === 'ci') {
    const names = markdownText(shortList(proposal.jobs.map(({ name }) => name)));
    return [reply(`CI failed on ${proposal.commit}: ${names}. ${leadOf(outcome)}`, general, proposal.items)];
  }
  const { comments, items, author } = proposal;
  const inThreads = [...new Set(comments.map(({ thread }) => thread))].map((thread) => {
    const asked = comments.filter((one) => one.thread === thread);
    const words = asked.flatMap((one) => own.get(comments.indexOf(one) + 1) ?? []).join(' ');
    return reply(leadOf(outcome, asked[0]?.path), words.trim() || general, asked.map(commentItem), asked[0]);
  });
  const rest = items.filter((item) => !inThreads.some((one) => one.items.includes(item)));
  const lead = `On the review by ${markdownText(author)}: ${leadOf(outcome)}`;
  return [...inThreads, ...(rest.length > 0 ? [reply(lead, general, rest)] : [])];
}
