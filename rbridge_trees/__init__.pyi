from .cart.control import RpartControl as RpartControl
from .cart.control import rpart_control as rpart_control
from .cart.fit import RpartFit as RpartFit
from .cart.fitting import rpart as rpart
from .cart.fitting import xpred_rpart as xpred_rpart
from .cart.pruning import best_cp as best_cp
from .cart.pruning import snip_rpart as snip_rpart
from .chaidr.control import ChaidControl as ChaidControl
from .chaidr.control import chaid_control as chaid_control
from .chaidr.fit import ChaidFit as ChaidFit
from .chaidr.fitting import chaid as chaid
from .generics import plot as plot
from .generics import predict as predict
from .generics import prune as prune
from .generics import residuals as residuals
from .generics import summary as summary
from .rlang.random import sample as sample
from .rlang.random import set_seed as set_seed

__version__: str
from .cart.diagnostics import meanvar as meanvar
from .cart.diagnostics import rsq_rpart as rsq_rpart
from .cart.text.cp_table import printcp as printcp
from .cart.text.labels import labels as labels
from .cart.text.labels import path_rpart as path_rpart
from .cart.text.listing import print_rpart as print_rpart
from .files.reading import read_table as read_table
