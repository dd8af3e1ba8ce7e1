"""E-mail: eml, mbox and Outlook's msg."""

from docmill.readers.mail.reader import MailReader

__all__ = ["MailReader"]
