"""The experiment of Ans, Rousset, French & Musca (2004, section 5.1). Start from `study.Study`."""
