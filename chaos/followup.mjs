// The user asks for one more node. It joins the run or, if that has just ended, starts the next.

export function followup({ sandbox, user, random }) {
  if (!user.isFollowing) return undefined;
  return user.whileAway(async () => {
    const isCancelled = sandbox.ledger().some(({ event }) => event === 'cancel');
    if (!user.isFollowing || user.expectsToStartOver || isCancelled) return undefined;
    const about = random.chance(0.5) ? ['--node', 'a'] : [];
    const text = `FOLLOW-${sandbox.ledger().length}`;
    const { code, stdout } = await sandbox.cli(
      'followup',
      '-m',
      text,
      ...about,
      '--run',
      user.run,
      '--detach',
      '--json',
    );
    const run = code === 0 ? JSON.parse(stdout).run : undefined;
    const detail = run === undefined ? 'refused' : run === user.run ? 'joined' : 'new run';
    if (run !== undefined && run !== user.run) user.follow(run);
    return { detail, text, accepted: code === 0 };
  });
}
