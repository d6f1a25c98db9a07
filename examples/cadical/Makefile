PLUGINS ?= $(shell pkg-config --variable=plugindir puzzled)

install:
	cp -r sat.d sat.conf "$(PLUGINS)"
