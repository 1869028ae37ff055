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

const RULES = {
  'the run ends as it should'(evidence) {
    const { status, nodes } = evidence;
    if (!status) return ['it has no status'];
    if (status.state === 'cancelled' && wasCancelled(evidence)) return [];
    const gates = status.gates.map(({ id, question }) => ` At ${id}: ${question}`).join('');
    if (status.state !== 'done') return [`it is ${status.state}. ${status.reason ?? ''}${gates}`];
    return nodes.filter((id) => !doneNodes(evidence).some((node) => node.id === id)).map((id) => `${id} is not done`);
  },

  // Different reviews of one commit run side by side on purpose.
  'a node never has two live agents': (evidence) =>
    pairsIn(evidence)
      .filter(([a, b]) => b.first < a.last && (a.role === b.role || [a.role, b.role].includes('implement')))
      .map(([a, b]) => `${nameOf(b)} started while ${nameOf(a)} lived`),

  'an agent that was left alive gets to finish'(evidence) {
    const killed = entries(evidence, 'fault').flatMap((fault) => fault.killed ?? []);
    const calls = callsIn(evidence);
    const isReplaced = (call) =>
      calls.some((b) => b.first > call.first && b.node === call.node && b.role === call.role);
    return calls
      .filter((call) => !call.finished && !killed.includes(call.pid) && (isReplaced(call) || !wasCancelled(evidence)))
      .map((call) => `${nameOf(call)} was cut short, though no fault killed it`);
  },

  'no finished call is made again': (evidence) =>
    pairsIn(evidence)
      .filter(([a, b]) => a.finished && a.role === b.role && a.step === b.step)
      .map(([a, b]) => `${nameOf(b)} repeated the step ${a.step} of ${a.pid}`),

  'an agent starts in a workspace that is set up': (evidence) =>
    entries(evidence, 'unprepared').map((entry) => `${nameOf(entry)} started in a workspace that was not set up`),

  'each done node has exactly one commit, and no other has any'(evidence) {
    const done = doneNodes(evidence);
    const commitsOf = (id) => evidence.commits.filter(({ nodes }) => nodes.includes(id)).map(({ commit }) => commit);
    const isDone = ({ nodes, changed }) => done.some(({ id }) => `${nodes}` === id && `${changed}` === `${id}.txt`);
    return [
      ...done
        .filter(({ id, commit }) => `${commitsOf(id)}` !== commit)
        .map(({ id, commit }) => `${id} is stderr to be ${commit}, and the branch has [${commitsOf(id)}]`),
      ...evidence.commits.filter((one) => !isDone(one)).map(({ commit }) => `${commit} is not one done node's work`),
    ];
  },

  'checks pass on every commit': ({ commits }) =>
    commits.flatMap(({ commit, failingChecks }) => failingChecks.map((check) => `${check} fails on ${commit}`)),

  'execgraph ran the checks on every commit': (evidence) =>
    evidence.commits.flatMap(({ commit, nodes, checksum }) =>
      [...nodes, 'tree']
        .filter((check) => !entries(evidence, 'passed').some((one) => one.check === check && one.checksum === checksum))
        .map((check) => `the check of ${check} never passed on ${commit}`),
    ),

  // A done node's edits must be in the branch's last commit, and any other node's in its saved work.
  'no work is lost'(evidence) {
    const isDone = (node) => doneNodes(evidence).some(({ id }) => id === node);
    const treesFor = (node) =>
      isDone(node) ? evidence.commits.slice(-1).map(({ files }) => files) : evidence.savedWork;
    return entries(evidence, 'wrote')
      .filter(({ node, pid }) => !treesFor(node).some((files) => files[`${node}.txt`]?.includes(`by ${pid}\n`)))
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
