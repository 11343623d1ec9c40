install_debian libhsa-runtime-dev
