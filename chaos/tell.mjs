// The user tells one node, or all, something. The text is a word that `fakes/agent.sh` looks for in its prompts.

export async function tell({ sandbox, user, random }) {
  if (!user.isFollowing) return undefined;
  const open = (await sandbox.status(user.run))?.nodes?.filter(({ state }) => state !== 'done') ?? [];
  if (open.length === 0) return undefined;
  const active = open.filter(({ state }) => state === 'active');
  const node = random.chance(0.25) ? null : random.pick(active.length > 0 && random.chance(0.7) ? active : open).id;
  const text = `TOLD-${sandbox.ledger().length}`;
  const { code } = await sandbox.cli('tell', node ?? '--all', text, '--run', user.run);
  return { detail: `${node ?? 'all'}: ${code === 0 ? 'accepted' : 'refused'}`, node, text, accepted: code === 0 };
}
