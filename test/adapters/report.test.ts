import { parseReport, reportSchema } from '../../src/agents/report';

const DONE = '{"status":"DONE"}';

test.each([
  ['a BOM and CRLF', `\ufeff{\r\n"status": "DONE"\r\n}\r\n`],
  ['another letter case', '{"status":" done"}'],
  ['nulls', '{"status":"DONE","summary":null,"answers":null,"question":null}'],
  ['a fence and prose', `Here it is:\n\`\`\`json\n${DONE}\n\`\`\`\nThat is all.`],
  ['braces in the prose', `I changed { a, b }.\n${DONE}`],
  ['deep nesting in an unknown field', `{"status":"DONE","x":${'['.repeat(100_000)}${']'.repeat(100_000)}}`],
])('a report with %s reads as a clean one', (_, text) => {
  const clean = parseReport('implement', DONE, String);
  expect(clean.kind).toBe('finished');
  expect(parseReport('implement', text, String)).toEqual(clean);
});

test('findings are tidied too', () => {
  const text = '{"verdict":"needs changes","findings":[{"severity":"Blocking","claim":"No","file":null}]}';
  expect(parseReport('review', text, String)).toEqual({
    kind: 'finished',
    report: { verdict: 'NEEDS_CHANGES', findings: [{ severity: 'blocking', claim: 'No' }] },
  });
});

test.each([
  { file: 'a.ts', line: '12' },
  { evidence: 'a.ts:12' },
  { evidence: { file: 'a.ts', line: 12 } },
  { evidence: [{ file: 'a.ts', line: 12 }] },
  { file: 'a.ts', line: 12, evidence: 'b.ts:1' },
])('the citation %j is read', (citation) => {
  const text = JSON.stringify({
    status: 'DONE',
    concerns: 'One.',
    answers: [{ question: 1, answer: 'A', ...citation }],
  });
  expect(parseReport('implement', text, String)).toMatchObject({
    report: { concerns: ['One.'], answers: [{ question: 1, answer: 'A', file: 'a.ts', line: 12 }] },
  });
});

test('an answer that names no question is refused with the cause', () => {
  expect(parseReport('implement', '{"status":"DONE","answers":[{"answer":"A"}]}', String)).toMatchObject({
    detail: expect.stringContaining("answers[0].question: expected the question's number"),
  });
});

test.each([
  ['nothing', '', /it is empty/],
  ['half an object', '{"verdict":"APPR', /not a JSON object/],
  ['a finding with no claim', '{"verdict":"APPROVED","findings":[{"severity":"minor"}]}', /findings\[0\]\.claim/],
  ['an unknown verdict', '{"verdict":"LGTM"}', /verdict: .*APPROVED/],
  ['over 1 MB', `{"verdict":"APPROVED","summary":"${'é'.repeat(600_000)}"}`, /limit of 1 MB/],
])('%s is refused with the cause', (_, text, cause) => {
  expect(parseReport('review', text, String)).toEqual({ kind: 'invalid_report', detail: expect.stringMatching(cause) });
});

// Providers refuse a schema that breaks these rules, which a scripted model would not notice.
test.each(['implement', 'review', 'arbitrate'] as const)('the schema for %s is strict throughout', (role) => {
  let objects = 0;
  const text = JSON.stringify(reportSchema(role, [], 'strict'), (_, schema) => {
    if (schema?.type !== 'object') return schema;
    objects++;
    expect(schema).toMatchObject({ required: Object.keys(schema.properties), additionalProperties: false });
    return schema;
  });
  expect(objects).toBeGreaterThan(0);
  expect(text).not.toMatch(/"(default|\$ref|\$schema|oneOf)":/);
});

test('a plain schema requires only what a report must have', () => {
  expect(reportSchema('implement').required).toEqual(['status']);
  expect(reportSchema('review').properties.findings.items.required).toEqual(['severity', 'claim']);
});

test.each(['plain', 'strict'] as const)('a %s schema leaves out what the call has no use for', (style) => {
  const text = JSON.stringify(reportSchema('implement', ['answers', 'disputes', 'question', 'NEEDS_CONTEXT'], style));
  expect(text).toMatch(/"summary".*"assumptions"/);
  expect(text).not.toMatch(/answers|disputes|question|NEEDS_CONTEXT/);
});
