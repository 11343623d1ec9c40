# shellcheck shell=bash
install_debian chromium
