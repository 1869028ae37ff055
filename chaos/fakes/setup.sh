# A fake install. It writes `installed/whole` last, so agents and checks can tell if it was cut short.
rm -rf installed
mkdir installed
sleep "${CHAOS_CHECK_SECONDS:-0.2}"
touch installed/whole
