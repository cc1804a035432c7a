"""Growth under the options that R lacks. It is compiled only when one of them is first used."""
