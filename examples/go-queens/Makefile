PLUGINS ?= $(shell pkg-config --variable=plugindir puzzled)

install:
	go build -buildvcs=false -buildmode=c-shared -o "$(PLUGINS)/queens.so"
	rm -f "$(PLUGINS)/queens.h"
