-- A dump of what a class's server wrote in format 1. served.json has what it read back.
BEGIN TRANSACTION;
CREATE TABLE drafts (
            course TEXT NOT NULL, exercise TEXT NOT NULL, revision INTEGER NOT NULL,
            files TEXT NOT NULL, edited_at REAL NOT NULL, stamps TEXT NOT NULL DEFAULT '{}', PRIMARY KEY (course, exercise));
INSERT INTO "drafts" VALUES(':built-in','leap-year',1,'[{"name":"leap.py","text":"def is_leap(year):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)\n# later\n"},{"name":"dot.bin","base64":"AAEC/w=="}]',1.0,'{"leap.py":[1,"t",1.0],"dot.bin":[1,"t",1.0]}');
CREATE TABLE tabs (
            course TEXT NOT NULL, exercise TEXT NOT NULL, tab TEXT NOT NULL, edited_at REAL NOT NULL,
            PRIMARY KEY (course, exercise, tab));
INSERT INTO "tabs" VALUES(':built-in','leap-year','t',1.0);
CREATE TABLE versions (
            id INTEGER PRIMARY KEY, course TEXT NOT NULL, exercise TEXT NOT NULL, saved_at REAL NOT NULL,
            status TEXT, passed INTEGER, total INTEGER, files TEXT NOT NULL, reason TEXT);
INSERT INTO "versions" VALUES(1,':built-in','leap-year',1.7987174346254882813e+09,'failed',6,8,'[{"name":"leap.py","text":"def is_leap(year):\n    return year % 4 == 0\n"},{"name":"notes.txt","text":"Grüße\n"}]','check');
INSERT INTO "versions" VALUES(2,':built-in','leap-year',1.79871743552489256855e+09,'failed',6,8,'[[1,"leap.py"],[1,"notes.txt"]]','check');
INSERT INTO "versions" VALUES(3,':built-in','leap-year',1.79871743597952079771e+09,'passed',8,8,'[{"name":"leap.py","text":"def is_leap(year):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)\n"},[1,"notes.txt"]]','check');
CREATE INDEX versions_of_an_exercise ON versions (course, exercise, status);
COMMIT;
PRAGMA user_version = 2;
