PLUGINS ?= $(shell pkg-config --variable=plugindir puzzled)

install:
	cp -r islands.d "$(PLUGINS)"
	$(CXX) -O2 islands.cpp -o "$(PLUGINS)/islands.d/islands"
	cp islands.conf "$(PLUGINS)"
