// The baseline of `hand-off`, which is Temporal's own cost for a node: a child workflow with five empty activities.
const { executeChild, proxyActivities } = require('@temporalio/workflow');

const { nothing } = proxyActivities({ startToCloseTimeout: '1 minute' });

exports.child = async () => {
  for (let step = 0; step < 5; step++) await nothing();
};

/** Returns how many milliseconds each child took. */
exports.parent = async (count) => {
  const durations = [];
  while (durations.length < count) {
    const start = Date.now();
    await executeChild('child');
    durations.push(Date.now() - start);
  }
  return durations;
};
