"""From readings to rows, or to the reason why there are none. All of it is a pure function of one cassette."""
