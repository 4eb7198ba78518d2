package hypimport

// Several clients keep their history in SQLite. Only this command reads it, so only this one links the driver.
import _ "modernc.org/sqlite"
