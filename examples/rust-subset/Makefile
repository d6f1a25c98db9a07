PLUGINS ?= $(shell pkg-config --variable=plugindir puzzled)

install:
	rustc --edition 2021 --crate-type cdylib -O -C panic=abort subset.rs -o "$(PLUGINS)/subset.so"
