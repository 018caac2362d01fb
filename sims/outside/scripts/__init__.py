"""Playing an unedited pygame script. Only `game` can be imported without pygame. See docs/pygame.md."""
