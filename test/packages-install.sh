install_debian cmake make man-db groff-base zsh fish
