
nn(sensor, [R], S, [clear, cloudy, rainy]) :: sky(R, S).
t(0.5) :: forgetful.

% The report on a day with a morning and an evening reading.
day(M, E, [A, B]) :- sky(M, A), sky(E, B).
wet(M, E) :- day(M, E, Skies), member(rainy, Skies).
report(M, E, umbrella) :- wet(M, E), \+ forgetful.
report(M, E, soaked) :- wet(M, E), forgetful.
report(M, E, sunglasses) :- day(M, E, [clear, clear]).
report(M, E, nothing) :- day(M, E, Skies), member(cloudy, Skies), \+ member(rainy, Skies).
