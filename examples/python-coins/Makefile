PLUGINS ?= $(shell pkg-config --variable=plugindir puzzled)

install:
	cp -r coins.d coins.conf "$(PLUGINS)"
