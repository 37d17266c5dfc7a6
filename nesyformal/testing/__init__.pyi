from .assertions import assert_proved as assert_proved
from .encoders import EncoderFailure as EncoderFailure
from .encoders import EncoderReport as EncoderReport
from .encoders import check_encoder as check_encoder
