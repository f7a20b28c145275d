#!/bin/sh
# Runs a command in a small desktop: a window manager, a tray and an unlocked Secret Service.
# Start it inside xvfb-run and dbus-run-session.
openbox >/dev/null 2>&1 &
manager=$!
printf test | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 &
keyring=$!
for _ in $(seq 300); do
    xdotool get_num_desktops >/dev/null 2>&1 &&
        dbus-send --session --print-reply --dest=org.freedesktop.DBus / \
            org.freedesktop.DBus.NameHasOwner string:org.freedesktop.secrets | grep -q true && break
    sleep 0.1
done
trayer --edge top --align right --widthtype pixel --width 120 --height 28 >/dev/null 2>&1 &
tray=$!
timeout 30 xdotool search --sync --onlyvisible --class trayer >/dev/null
"$@"
status=$?
kill $tray $keyring $manager
exit $status
