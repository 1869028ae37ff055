// What execgraph guarantees, as rules over the evidence of one run. Each rule returns its violations.
// This file imports nothing, so that a bug in the product or in the harness can't also be in the rules.

const entries = ({ ledger }, event) => ledger.filter((entry) => entry.event === event);
const wasCancelled = (evidence) => entries(evidence, 'cancel').length > 0;
const doneNodes = ({ status }) => (status?.nodes ?? []).filter(({ state }) => state === 'done');
const nameOf = ({ node, role, pid }) => `${node}'s ${role} agent ${pid}`;

/** Every call of an agent, with the indexes of its first and last entries in the ledger. */
function callsIn({ ledger }) {
  const calls = [];
  ledger.forEach((entry, index) => {
    if (entry.event === 'start') calls.push({ ...entry, first: index });
    const call = entry.role && calls.findLast(({ pid }) => pid === entry.pid);
    if (call) Object.assign(call, { last: index, finished: entry.event === 'end' });
  });
  return calls;
}

/** Every pair of calls for the same node, the earlier call first. */
const pairsIn = (evidence) =>
  callsIn(evidence).flatMap((earlier, index, calls) =>
    calls.slice(index + 1).flatMap((later) => (later.node === earlier.node ? [[earlier, later]] : [])),
  );

/**
 * The spans of the ledger in which a person ended or repeated work on purpose: from a rename, a terminate or a reset
 * until the run had recovered from it.
 */
const interruptionsIn = ({ ledger }) =>
  ledger.flatMap(({ event, kind }, from) => {
    if (event !== 'fault' || !['rename', 'terminate', 'reset'].includes(kind)) return [];
    const to = ledger.findIndex((entry, index) => index > from && entry.event === 'recovered');
    return [{ kind, from, to: to < 0 ? ledger.length : to }];
  });

/** The texts of `tell` that a call's prompt held. */
const toldIn = ({ told = '' }) => told.split(' ').filter(Boolean);
const knowsMore = (later, earlier) => toldIn(later).some((text) => !toldIn(earlier).includes(text));

const RULES = {
  'the run ends as it should'(evidence) {
    const { status, nodes } = evidence;
    if (!status) return ['it has no status'];
    if (status.state === 'cancelled' && wasCancelled(evidence)) return [];
    const gates = status.gates.map(({ id, question }) => ` At ${id}: ${question}`).join('');
    if (status.state !== 'done') return [`it is ${status.state}. ${status.reason ?? ''}${gates}`];
    return nodes.filter((id) => !doneNodes(evidence).some((node) => node.id === id)).map((id) => `${id} is not done`);
  },

  'a run that stands still shows a gate or a reason': (evidence) =>
    entries(evidence, 'still')
      .filter(({ status }) => !status || (status.state === 'running' && status.worker_up))
      .filter(({ status }) => !status || [status.gates, status.waits, status.stalls].flat().length === 0)
      .map(({ status }) => `it stood still, and ${status ? 'its status looked normal' : 'had no status'}`),

  'a run whose services are killed goes on with nobody watching': (evidence) =>
    entries(evidence, 'unwatched')
      .filter(({ wentOn }) => !wentOn)
      .map(({ status }) => `it stayed ${status?.state}, with the worker ${status?.worker_up ? 'up' : 'down'}`),

  // Different reviews of one commit run side by side on purpose.
  'a node never has two live agents': (evidence) =>
    pairsIn(evidence)
      .filter(([a, b]) => b.first < a.last && (a.role === b.role || [a.role, b.role].includes('implement')))
      .map(([a, b]) => `${nameOf(b)} started while ${nameOf(a)} lived`),

  'an agent that was left alive gets to finish'(evidence) {
    const killed = entries(evidence, 'fault').flatMap((fault) => fault.killed ?? []);
    const calls = callsIn(evidence);
    const isReplaced = (call, before = Infinity) =>
      calls.some((b) => b.first > call.first && b.first < before && b.node === call.node && b.role === call.role);
    const isInterrupted = (call) =>
      interruptionsIn(evidence).some(({ from, to }) => call.first < to && !isReplaced(call, from));
    const wasStoppedByTell = (call) =>
      call.role === 'implement' &&
      knowsMore(calls.find((b) => b.first > call.first && b.node === call.node) ?? {}, call);
    return calls
      .filter((call) => !isInterrupted(call) && !wasStoppedByTell(call))
      .filter((call) => !call.finished && !killed.includes(call.pid) && (isReplaced(call) || !wasCancelled(evidence)))
      .map((call) => `${nameOf(call)} was cut short, though no fault killed it`);
  },

  'no finished call is made again': (evidence) =>
    pairsIn(evidence)
      .filter(([a, b]) => a.finished && a.role === b.role && a.step === b.step)
      .filter(([a, b]) => a.role !== 'implement' || !knowsMore(b, a))
      .filter(([a, b]) => !interruptionsIn(evidence).some(({ from, to }) => a.first < to && b.first > from))
      .map(([a, b]) => `${nameOf(b)} repeated the step ${a.step} of ${a.pid}`),

  // `tell` refuses a node that has finished its calls. A note to all is due to each node that had made none yet.
  'a text that `tell` accepted reaches an agent'(evidence) {
    const calls = callsIn(evidence).filter(({ role }) => role === 'implement');
    const hasHeard = (id, text) => calls.some((call) => call.node === id && toldIn(call).includes(text));
    // A reset is a request to forget what came after some point.
    const isUndone = (index) => interruptionsIn(evidence).some(({ kind, to }) => kind === 'reset' && index < to);
    return evidence.ledger.flatMap(({ kind, accepted, node, text }, index) => {
      if (kind !== 'tell' || !accepted || isUndone(index)) return [];
      const isDue = (id) => (node ? id === node : !calls.some((call) => call.node === id && call.first < index));
      return doneNodes(evidence)
        .filter(({ id }) => isDue(id) && !hasHeard(id, text))
        .map(({ id }) => `${id} landed, and its implementer never got ${text}`);
    });
  },

  // One that still waited to join when its run was ended by force is named in a warning instead.
  'a follow-up that was accepted lands once'(evidence) {
    const files = Object.values(evidence.commits.at(-1)?.files ?? {});
    const isNamed = (text) => entries(evidence, 'command').some(({ stderr }) => stderr.includes(`again: ${text}\n`));
    return entries(evidence, 'fault').flatMap(({ kind, accepted, text }) => {
      if (kind !== 'followup') return [];
      const times = files.filter((content) => content.includes(`${text}\n`)).length;
      const isDue = accepted && evidence.status?.state === 'done' && !isNamed(text);
      return times > 1 || (times === 0 && isDue) ? [`${text} landed ${times} times`] : [];
    });
  },

  'an agent starts in a workspace that is set up': (evidence) =>
    entries(evidence, 'unprepared').map((entry) => `${nameOf(entry)} started in a workspace that was not set up`),

  'each done node has exactly one commit, and no other has any'(evidence) {
    const done = doneNodes(evidence);
    const commitsOf = (id) => evidence.commits.filter(({ nodes }) => nodes.includes(id)).map(({ commit }) => commit);
    const isDone = ({ nodes, changed }) => done.some(({ id }) => `${nodes}` === id && `${changed}` === `${id}.txt`);
    return [
      ...done
        .filter(({ id, commit }) => `${commitsOf(id)}` !== commit)
        .map(({ id, commit }) => `${id} is said to be ${commit}, and the branch has [${commitsOf(id)}]`),
      ...evidence.commits.filter((one) => !isDone(one)).map(({ commit }) => `${commit} is not one done node's work`),
    ];
  },

  'checks pass on every commit': ({ commits }) =>
    commits.flatMap(({ commit, failingChecks }) => failingChecks.map((check) => `${check} fails on ${commit}`)),

  'execgraph ran the checks on every commit': (evidence) =>
    evidence.commits.flatMap(({ commit, nodes, checksum }) =>
      [...nodes.filter((id) => evidence.nodes.includes(id)), 'tree']
        .filter((check) => !entries(evidence, 'passed').some((one) => one.check === check && one.checksum === checksum))
        .map((check) => `the check of ${check} never passed on ${commit}`),
    ),

  // A done node's edits must be in the branch's last commit, unless they were stashed. Any other's are in saved work.
  'no work is lost'(evidence) {
    const { ledger, commits, savedWork } = evidence;
    const isDone = (node) => doneNodes(evidence).some(({ id }) => id === node);
    const mayBeStashed = (node, index) =>
      ledger.slice(index).some((one) => one.event === 'stashed' && one.node === node);
    const treesFor = (node, index) => [
      ...(isDone(node) ? commits.slice(-1).map(({ files }) => files) : []),
      ...(!isDone(node) || mayBeStashed(node, index) ? savedWork : []),
    ];
    // A reset is a request to do again what came after some point.
    const isUndone = (index) => interruptionsIn(evidence).some(({ kind, to }) => kind === 'reset' && index < to);
    return ledger
      .filter(({ event, node, pid }, index) => {
        const isKept = () => treesFor(node, index).some((files) => files[`${node}.txt`]?.includes(`by ${pid}\n`));
        return event === 'wrote' && !isUndone(index) && !isKept();
      })
      .map((entry) => `what ${nameOf(entry)} wrote is gone`);
  },

  'a signal takes effect once at most, and a late or malformed one never'(evidence) {
    const effective = (evidence.status?.decisions ?? []).filter(({ ignored }) => ignored === undefined);
    const invalid = entries(evidence, 'fault').flatMap((fault) => fault.invalidSignal ?? []);
    const isRepeat = ({ id, gate }, index) =>
      effective.slice(0, index).some((other) => other.id === id || (gate !== undefined && other.gate === gate));
    return effective
      .filter((receipt, index) => invalid.includes(receipt.id) || isRepeat(receipt, index))
      .map(({ action, id }) => `${action} ${id} took effect`);
  },

  "the user's repository is unchanged": ({ repository: { before, after, passesFsck } }) => [
    ...Object.keys({ ...before, ...after })
      .filter((path) => before[path] !== after[path])
      .map((path) => `${path} differs`),
    ...(passesFsck ? [] : ['git fsck fails']),
  ],

  'no process is left': ({ processesLeft }) =>
    processesLeft.map(({ pid, command }) => `${pid} is still running: ${command}`),

  'no workspace is left': ({ workspacesLeft }) => workspacesLeft,

  'no command crashes': (evidence) =>
    entries(evidence, 'command')
      .filter(({ stderr }) => /^\s+at .+:\d+/m.test(stderr))
      .map(({ args, stderr }) => `${args[0]} printed a stack trace: ${stderr}`),
};

const judge = (evidence) =>
  Object.entries(RULES).flatMap(([rule, violations]) => violations(evidence).map((detail) => ({ rule, detail })));

module.exports = { RULES, judge };
