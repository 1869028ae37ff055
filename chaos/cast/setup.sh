# An install that is of no use if it is cut short.
rm -rf installed
mkdir installed
sleep "${CHAOS_CHECK_SECONDS:-0.2}"
touch installed/whole
