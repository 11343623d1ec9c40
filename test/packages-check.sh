# shellcheck shell=bash
install_debian libhsa-runtime-dev
